description: Raspberry Pi 3 on 32-bit Debian 10 (buster)
extends: pi3-py313.yaml
system:
  debian:
    suite: buster
recipes: [torch@1.3.0]
