extends: base/pytorch.yaml
name: torch
version: "1.3.0"
description: PyTorch from git, for Debian 10 (buster) and Python 3.7
source:
  git: https://github.com/pytorch/pytorch.git
  tag: v${{ version }}
  commit: de394b672d0346f2f387a8bb1a1280d5d2eaf9cb
  submodules:
    android/libs/fbjni: skip  # Only the Android build uses it.
packages:
  build: [cmake, libopenblas-dev, m4, ninja-build, python3-numpy, python3-yaml]
  run: [python3-numpy]
steps:
  # Only the NNPACK libraries point FP16 at the psimd submodule. Without them it would download one.
  - name: psimd
    when: {arch: armv6l}
    run: sed -i '1i set(PSIMD_SOURCE_DIR "${PROJECT_SOURCE_DIR}/third_party/psimd" CACHE STRING "")' cmake/Dependencies.cmake
  - uses: python-wheel
overrides:
  - when: {arch: armv6l}  # These libraries need NEON.
    env: {USE_PYTORCH_QNNPACK: 0, USE_QNNPACK: 0}
