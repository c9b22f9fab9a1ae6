description: Banana Pi M2 Zero on Armbian, Debian 12 (bookworm)
extends: base/board.yaml
target:
  arch: armv7l
  cpu: cortex-a7
  cflags: [-mcpu=cortex-a7, -mfpu=neon-vfpv4]
system:
  debian:
    suite: bookworm
    architecture: armhf
