description: Raspberry Pi 3 on 64-bit Raspberry Pi OS 13 (trixie)
extends: base/rpios64.yaml
target:
  arch: aarch64
  cpu: cortex-a53
  cflags: [-mcpu=cortex-a53]
system:
  debian:
    suite: trixie
