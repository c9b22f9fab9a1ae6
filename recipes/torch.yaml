extends: base/pytorch.yaml
name: torch
version: "2.6.0"
description: PyTorch for the CPU, from Debian's signed source
maturity: tested
source:
  debian: pytorch
  suite: trixie
packages:
  build:
    - cmake
    - flatbuffers-compiler-dev
    - libeigen3-dev
    - libflatbuffers-dev
    - libfp16-dev
    - libfxdiv-dev
    - libprotobuf-dev
    - libpsimd-dev
    - libpthreadpool-dev
    - ninja-build
    - nlohmann-json3-dev
    - protobuf-compiler
    - python3-numpy
    - python3-yaml
  run: [python3-filelock, python3-fsspec, python3-jinja2, python3-networkx, python3-numpy]
env:
  ONNX_NAMESPACE: onnx
  USE_ITT: 0
  USE_KINETO: 0
  USE_PRECOMPILED_HEADERS: 1
  USE_PYTORCH_QNNPACK: 0
  USE_SYSTEM_LIBS: 1
  USE_XNNPACK: 0
patches:
  - file: patches/torch-32-bit-format.patch
  - file: patches/torch-wheel-layout.patch
  - file: patches/torch-host-generators.patch
  - file: patches/torch-header-times.patch
  - file: patches/torch-unity-build.patch
steps:
  - name: flatbuffers
    directory: torch/csrc/jit/serialization
    run: flatc --cpp --gen-mutable --scoped-enums mobile_bytecode.fbs
  - uses: python-wheel
overrides:
  - when: {arch: aarch64}
    guarded_symbols: ["*dot_with_fp32_arith_bfdot*"]  # Called only where cpuinfo reports bfloat16.
  - when: {suite: trixie}
    packages:
      build: [libcpuinfo-dev, libfmt-dev, libonnx-dev, libsleef-dev, pybind11-dev, python3-typing-extensions]
      run: [python3-sympy, python3-typing-extensions]
  - when: {not: {suite: trixie}}
    needs: [cpuinfo, fmt, onnx, pybind11, sympy, typing-extensions]
  - when: {arch: [armv7l, aarch64], not: {architecture: armel}}  # Both libraries need NEON.
    env: {USE_PYTORCH_QNNPACK: 1, USE_XNNPACK: 1}
  - when: {arch: [armv7l, aarch64], suite: trixie, not: {architecture: armel}}
    packages:
      build: [libxnnpack-dev]
  - when: {arch: [armv7l, aarch64], architecture: [armhf, arm64], not: {suite: trixie}}
    needs: [xnnpack]
  - when: {bits: 32, not: {suite: trixie}}
    patches:
      - file: patches/torch-no-sleef.patch
  - when: {bits: 64, not: {suite: trixie}}
    packages:
      build: [libsleef-dev]
  - when: {cpu: a64fx, suite: trixie}  # oneDNN compiles its kernels at run time, for the whole 512 bits.
    packages:
      build: [libdnnl-dev, libideep-dev]
    env:
      USE_MKLDNN: 1
    patches:
      - file: patches/torch-gcc-14-sve.patch
  - when: {not: {architecture: armel}}
    packages:
      build: [libopenblas-openmp-dev]
  - when: {architecture: armel}  # It has no OpenBLAS.
    packages:
      build: [libblas-dev, liblapack-dev]
    env:
      BLAS: Generic
      GENERIC_BLAS_LIBRARIES: blas
