extends: base/pytorch-rocm.yaml
name: torch-rocm
version: "2.6.0"
description: PyTorch for AMD GPUs, from git, on a root that has ROCm 6
source:
  git: https://github.com/pytorch/pytorch.git
  tag: v${{ version }}
  commit: 1eba9b3aa3c43f86f4a2c807ac8e12c4a7767340
packages:
  build: [libdrm-dev, libopenblas-openmp-dev, pkg-config]
  pip: [cmake<4, ninja, numpy, pyyaml, requests, setuptools<80, toml, typing-extensions]
  pip_run: [filelock, fsspec, jinja2, networkx, numpy, sympy==1.13.1, typing-extensions]
env:
  # Either would download AOTriton in the middle of the build.
  USE_FLASH_ATTENTION: 0
  USE_MEM_EFF_ATTENTION: 0
steps:
  - name: hipify
    run: t4p-host-python tools/amd_build/build_amd.py
  - uses: python-wheel
