description: Raspberry Pi 3 on 32-bit Debian 13 (trixie)
maturity: tested
extends: base/board.yaml
target:
  arch: armv7l
  cpu: cortex-a53
  # ARMv7 with NEON and VFPv4, which the emulated Cortex-A7 runs too.
  cflags: [-march=armv7-a, -mfpu=neon-vfpv4, -mtune=cortex-a53]
system:
  debian:
    suite: trixie
    architecture: armhf
