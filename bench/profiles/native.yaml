description: The host itself, on the boards' release
extends: ../../profiles/base/board.yaml
target:
  arch: x86_64
  cpu: host
system:
  debian:
    suite: trixie
    architecture: amd64
