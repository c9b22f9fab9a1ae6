description: Raspberry Pi 5 on 64-bit Raspberry Pi OS 13 (trixie)
extends: base/rpios64.yaml
target:
  arch: aarch64
  cpu: cortex-a76
  cflags: [-mcpu=cortex-a76]
  page_size: 16K
system:
  debian:
    suite: trixie
