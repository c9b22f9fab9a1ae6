description: Raspberry Pi Zero W on Raspbian 13 (trixie)
extends: pizerow-py311.yaml
system:
  debian:
    suite: trixie
