description: Raspberry Pi Zero W on Raspbian 11 (bullseye)
extends: pizerow-py311.yaml
system:
  debian:
    suite: bullseye
