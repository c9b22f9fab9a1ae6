description: Raspberry Pi 4 on 64-bit Raspberry Pi OS 13 (trixie)
maturity: rehearsed
extends: base/rpios64.yaml
target:
  arch: aarch64
  cpu: cortex-a72
  cflags: [-mcpu=cortex-a72]
system:
  debian:
    suite: trixie
