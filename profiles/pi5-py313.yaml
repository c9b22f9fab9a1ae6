description: Raspberry Pi 5 on 64-bit Debian 13 (trixie), with 16K pages
extends: base/board.yaml
target:
  arch: aarch64
  cpu: cortex-a76
  cflags: [-mcpu=cortex-a76]
  page_size: 16K
system:
  debian:
    suite: trixie
    architecture: arm64
