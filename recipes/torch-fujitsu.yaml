extends: base/pytorch.yaml
name: torch-fujitsu
version: "1.7.0"
description: Fujitsu's PyTorch with its oneDNN for SVE, from git
maturity: rehearsed
vars:
  lapack: "no"  # It is built on Eigen.
  translator: third_party/ideep/mkl-dnn/src/cpu/aarch64/xbyak_translator_aarch64
  xed: ${{ translator }}/translator/third_party/build_xed_aarch64
source:
  - git: https://github.com/fujitsu/pytorch.git
    branch: fujitsu_v1.7.0_for_a64fx
    submodules:
      third_party/ideep/mkl-dnn: skip
  - git: https://github.com/fujitsu/oneDNN.git
    tag: v2.1.0L01_aarch64
    into: third_party/ideep/mkl-dnn
packages:
  build: [cmake]
  pip: [cython, dataclasses, hypothesis, numpy<1.24, pyyaml, toml, typing-extensions]
  pip_run: [dataclasses, future, numpy<1.24, typing-extensions]
env:
  BLAS: Eigen
  # The wheel gets its copy of libxed from here too.
  LD_LIBRARY_PATH: /build/src/${{ xed }}/kits/xed/lib
  USE_DISTRIBUTED: 1
  USE_MKLDNN: 1
steps:
  - name: xed
    run: |
      mkdir -p ${{ xed }}
      cd ${{ xed }}
      python3 ../xed/mfile.py --jobs "$T4P_JOBS" --shared examples install
      cd kits
      ln -s xed-install-base-* xed
  - name: translator
    directory: ${{ translator }}
    incremental: true
    run: make -j "$T4P_JOBS"
  - uses: python-wheel
