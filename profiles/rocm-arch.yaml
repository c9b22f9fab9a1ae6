description: x86-64 with an AMD GPU on Arch Linux of September 2020; extend it with a repository of ROCm 3
extends: base/rocm.yaml
vars:
  gfx: gfx803 gfx900 gfx906 gfx908
  archive: https://archive.archlinux.org/repos/2020/09/08/$repo/os/$arch
target:
  python: "3.8"
  required_features: [hip]
system:
  image: docker.io/library/archlinux:20200908
  manager: pacman
  mirror: ${{ mirror }}
  # rocm, rocm-libs, miopen and rccl were only in the AUR then, so none of these has them.
  repositories:
    - {name: core, url: "${{ archive }}"}
    - {name: extra, url: "${{ archive }}"}
    - {name: community, url: "${{ archive }}"}
memory: 16G
recipes: [python-pytorch-rocm]
