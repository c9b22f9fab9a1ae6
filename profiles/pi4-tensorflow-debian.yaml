description: Raspberry Pi 4 on 64-bit Debian 11 (bullseye); the fast way to TensorFlow on an x86 host
extends: pi4-py313.yaml
system:
  debian:
    suite: bullseye
memory: 12G
recipes: [tensorflow]
