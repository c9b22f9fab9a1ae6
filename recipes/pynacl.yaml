name: pynacl
description: Makes PyNaCl's source archive use the system's libsodium, whose own build runs libtool under emulation
maturity: tested
amend: true
packages:
  build: [libsodium-dev]
env:
  SODIUM_INSTALL: system
