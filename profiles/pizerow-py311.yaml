description: Raspberry Pi Zero W on Raspbian 12 (bookworm)
maturity: rehearsed
extends: base/raspbian.yaml
target:  # No cflags: Raspbian's compilers default to this CPU.
  arch: armv6l
  cpu: arm1176
system:
  debian:
    suite: bookworm
