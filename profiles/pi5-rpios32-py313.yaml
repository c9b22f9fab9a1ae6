description: Raspberry Pi 5 on 32-bit Raspberry Pi OS 13 (trixie)
extends: base/rpios32.yaml
target:
  arch: armv7l
  cpu: cortex-a72  # The nearest known 32-bit core.
  cflags: [-march=armv7-a, -mfpu=neon-vfpv4, -mtune=cortex-a76]
system:
  debian:
    suite: trixie
