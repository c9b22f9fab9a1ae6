extends: base/pytorch.yaml
name: torch
version: "2.1.2"
description: PyTorch from git, for Python 3.9 to 3.11 and NumPy 1
source:
  git: https://github.com/pytorch/pytorch.git
  tag: v${{ version }}
  commit: a8e7c98cb95ff97bb30a728c6b2a1ce6bff946eb
packages:
  build:
    - cmake
    - libopenblas-openmp-dev
    - libprotobuf-dev
    - ninja-build
    - protobuf-compiler
    - python3-numpy
    - python3-typing-extensions
    - python3-yaml
  run:
    - python3-filelock
    - python3-fsspec
    - python3-jinja2
    - python3-networkx
    - python3-numpy
    - python3-sympy
    - python3-typing-extensions
env:
  BUILD_BINARY: 0
  BUILD_CUSTOM_PROTOBUF: "OFF"
  USE_ITT: 0
  USE_KINETO: 0
steps:
  - name: check-python
    when: {not: {suite: [bullseye, bookworm]}}
    run: echo "error - torch ${{ version }} needs the Python of bullseye or bookworm, not ${{ python }}"; false
  - name: format-32-bit  # A Py_ssize_t is not a long there, and -Werror=format would end the build.
    when: {bits: 32}
    run: sed -i 's/but argument %ld is of/but argument %zd is of/' torch/csrc/autograd/python_function.cpp
  - uses: python-wheel
overrides:
  - when: {arch: armv6l}  # These libraries need NEON.
    env: {USE_PYTORCH_QNNPACK: 0, USE_QNNPACK: 0, USE_XNNPACK: 0}
  - when: {suite: bullseye}  # Its typing_extensions 3.7 lacks names that torch imports.
    needs: [typing-extensions]
  - when: {bits: 32}
    packages:
      build: [libcpuinfo-dev, libsleef-dev]
    env:
      USE_SYSTEM_CPUINFO: "ON"
      USE_SYSTEM_SLEEF: "ON"
    patches:
      - file: patches/cpuinfo-bf16.patch
        system: true
        unless: grep -q cpuinfo_has_arm_bf16 /usr/include/cpuinfo.h
