description: Raspberry Pi 4 on 32-bit Raspberry Pi OS 13 (trixie)
extends: base/rpios32.yaml
target:
  arch: armv7l
  cpu: cortex-a72
  cflags: [-march=armv7-a, -mfpu=neon-vfpv4, -mtune=cortex-a72]
system:
  debian:
    suite: trixie
