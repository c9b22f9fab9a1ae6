extends: base/pytorch-rocm.yaml
name: python-pytorch-rocm
version: "1.6.0"
description: Arch packages of PyTorch for ROCm 3, plain and for Haswell
maturity: rehearsed
vars:
  patches: https://raw.githubusercontent.com/rocm-arch/python-pytorch-rocm/432dde255fd61eda4b876d26379bf2662a07f1a6
  package: python-pytorch-rocm
  provides: python-pytorch
variants:
  plain:
  haswell:
    from: python-wheel
    target: {cpu: x86-64-v3, cflags: [-march=haswell]}
source:
  git: https://github.com/pytorch/pytorch.git
  tag: v${{ version }}
  commit: b31f58de6fa8bbda5353b3c77d9be4914399724d
  submodules:
    third_party/nccl/nccl: skip
packages:
  build: [cmake, doxygen, ffmpeg, gflags, git, google-glog, intel-mkl, libuv, magma, miopen, ninja, onednn, opencv,
          openmp, pkgconf, protobuf, pybind11, python-numpy, python-toml, python-yaml, qt5-base, rccl, rocm, rocm-libs]
  run: [ffmpeg, gflags, google-glog, intel-mkl, libuv, magma, onednn, opencv, openmp, protobuf, pybind11,
        python-future, python-numpy, python-yaml, qt5-base, rccl, rocm]
env:
  BLAS: MKL
  BUILD_BINARY: 1
  USE_CUDNN: 0
  USE_FBGEMM: 1
  USE_FFMPEG: 1
  USE_GFLAGS: 1
  USE_GLOG: 1
  USE_NNPACK: 1
  USE_OPENCV: 1
  USE_PYTORCH_QNNPACK: 1
  USE_SYSTEM_NCCL: 1
patches:
  - url: ${{ patches }}/fix_include_system.patch
    sha256: 147bdaeac8ec46ea46382e6146878bd8f8d51e05d5bd6f930dfd8e2b520859b9
    target: torch/utils/cpp_extension.py
  - url: ${{ patches }}/use-system-libuv.patch
    sha256: 6f3b7a87172011de810bf1ab581245b4463ef86e5cd09bec63aeffa372e26646
  - url: ${{ patches }}/use-system-libuv2.patch
    sha256: 7b65c3b209fc39f92ba58a58be6d3da40799f1922910b1171ccd9209eda1f9eb
    directory: third_party/tensorpipe
  - url: ${{ patches }}/nccl_version.patch
    sha256: 1a276bd827a0c76dab908cbc6605fa4c9fc2cc2b9431b6578a41133ae27dba2b
  - url: ${{ patches }}/find-hip.patch
    sha256: c41b5a95513d8ff533eb083eee8e9106553669ef6fe4da238729d5dbd92f969f
  - url: ${{ patches }}/find-rccl.patch
    sha256: bca263f8cfd5281bc213cb5ba293a024a15c79c9bb7223ae3308ae841f1a445a
steps:
  - name: hipify
    run: t4p-host-python tools/amd_build/build_amd.py
  - uses: python-wheel
  - uses: arch-package
    with:
      name: ${{ package }}
      release: "2"
      description: PyTorch for AMD GPUs (${{ variant }})
      url: https://pytorch.org
      license: BSD
      depends: >-
        ffmpeg gflags google-glog intel-mkl libuv magma onednn opencv openmp protobuf pybind11 python python-future
        python-numpy python-yaml qt5-base rccl rocm
      provides: ${{ provides }}
      conflicts: python-pytorch
      expose: torch
      without: usr/include/pybind11
# The wheel holds the same libraries as the package, and is what the audit reads.
artifacts: [dist/*.pkg.tar.zst, dist/*.whl]
never_bundle: ["*"]
overrides:
  - when: {variant: haswell}
    vars:
      package: python-pytorch-opt-rocm
      provides: python-pytorch python-pytorch-rocm
  - when: {manager: pacman}
    test:
      - run: |
          pacman --upgrade --noconfirm ./*.pkg.tar.zst
          /usr/bin/python -c 'import torch; assert torch.version.hip and torch.ones(3).sum() == 3'
