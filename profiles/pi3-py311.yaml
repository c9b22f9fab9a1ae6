description: Raspberry Pi 3 on 32-bit Debian 12 (bookworm)
extends: pi3-py313.yaml
system:
  debian:
    suite: bookworm
