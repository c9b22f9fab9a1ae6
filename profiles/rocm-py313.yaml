description: x86-64 with an AMD GPU on Debian 13 (trixie), for HIP extensions; --set gfx=LIST
maturity: tested
extends: base/rocm.yaml
system:
  debian:
    suite: trixie
    architecture: amd64
packages:
  build: [hipcc]
recipes: []  # Debian lacks MIOpen and hipBLASLt, which PyTorch needs.
