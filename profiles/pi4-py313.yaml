description: Raspberry Pi 4 on 64-bit Debian 13 (trixie)
extends: base/board.yaml
target:
  arch: aarch64
  cpu: cortex-a72
  cflags: [-mcpu=cortex-a72]
system:
  debian:
    suite: trixie
    architecture: arm64
