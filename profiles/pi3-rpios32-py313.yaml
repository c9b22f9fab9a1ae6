description: Raspberry Pi 3 on 32-bit Raspberry Pi OS 13 (trixie)
extends: base/rpios32.yaml
target:
  arch: armv7l
  cpu: cortex-a53
  cflags: [-march=armv7-a, -mfpu=neon-vfpv4, -mtune=cortex-a53]
system:
  debian:
    suite: trixie
