description: Any 64-bit ARM board on Ubuntu 24.04 (noble)
maturity: rehearsed
extends: base/board.yaml
target:
  arch: aarch64
  cpu: cortex-a53
system:
  debian:
    suite: noble
    architecture: arm64
recipes: []
