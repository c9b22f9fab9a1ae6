description: x86-64 with an AMD GPU on Ubuntu 22.04, in AMD's image of ROCm 6.2; --set gfx=LIST
extends: base/rocm.yaml
target:
  python: "3.10"
  required_features: [hip]
system:
  image: docker.io/rocm/dev-ubuntu-22.04:6.2.4-complete
  mirror: ${{ mirror }}
memory: 16G
recipes: [torch-rocm]
