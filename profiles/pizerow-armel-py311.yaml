description: Raspberry Pi Zero W on Debian 12 (bookworm) armel; not for Raspberry Pi OS
maturity: tested
extends: base/board.yaml
target:
  arch: armv6l
  cpu: arm1176
  cflags: [-march=armv6kz, -mfpu=vfp, -mfloat-abi=softfp, -marm]
system:
  debian:
    suite: bookworm
    architecture: armel
