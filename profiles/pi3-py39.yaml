description: Raspberry Pi 3 on 32-bit Debian 11 (bullseye)
extends: pi3-py313.yaml
system:
  debian:
    suite: bullseye
