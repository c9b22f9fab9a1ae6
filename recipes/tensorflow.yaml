name: tensorflow
version: "2.7.0"
description: TensorFlow for the CPU, for Python 3.7 to 3.9
maturity: rehearsed
vars:
  sha256: bb124905c7fdacd81e7c842b287c169bbf377d29c74c9dacc04f96c9793747bb
  bazel: release-of-bazel/bazel  # Empty: Debian's.
source:
  - url: https://github.com/tensorflow/tensorflow/archive/v${{ version }}.tar.gz
    sha256: ${{ sha256 }}
  # Bazel does not run under qemu, so this goes by the host.
  - url: https://github.com/bazelbuild/bazel/releases/download/3.7.2/bazel-3.7.2-linux-x86_64
    sha256: 70dc0bee198a4c3d332925a32d464d9036a831977501f66d4996854ad4e4fc0d
    into: release-of-bazel
    when: {host: x86_64}
  - url: https://github.com/bazelbuild/bazel/releases/download/3.7.2/bazel-3.7.2-linux-arm64
    sha256: 6ebd9eccbcb8f63c92a324c0c86cec11963aa9dcb914dd4718f592fdfeda9823
    into: release-of-bazel
    when: {host: aarch64}
memory_per_job: 3G
packages:
  pip: [keras_preprocessing==1.1.2, numpy==1.19.5]
  pip_run:
    - absl-py
    - astunparse
    - flatbuffers>=1.12,<3
    - gast<0.5
    - google_pasta
    - grpcio<2
    - h5py
    - keras~=2.7.0
    - keras_preprocessing==1.1.2
    - libclang
    - numpy==1.19.5
    - opt_einsum
    - protobuf<3.20
    - tensorboard~=2.7.0
    - tensorflow-io-gcs-filesystem
    - tensorflow_estimator~=2.7.0
    - termcolor
    - typing_extensions
    - wheel<1
    - wrapt<1.15
env:
  BAZEL_LINKLIBS: -l%:libstdc++.a
  # With these set, ./configure asks nothing.
  CC_OPT_FLAGS: -Wno-sign-compare
  TF_CONFIGURE_IOS: 0
  TF_DOWNLOAD_CLANG: 0
  TF_NEED_CUDA: 0
  TF_NEED_ROCM: 0
  TF_NEED_TENSORRT: 0
  TF_SET_ANDROID_WORKSPACE: 0
steps:
  - name: name-bazel
    when: {not: {bazel: ""}}
    run: |
      mv release-of-bazel/bazel-* "${{ bazel }}"
      ln -sf "$PWD/${{ bazel }}" /usr/bin/bazel
  - name: loosen-pins  # PyPI has no aarch64 wheels of the versions that this release names.
    when: {version: "2.4.1"}
    run: sed -i -E "s/'(grpcio|h5py|termcolor|wrapt) ~=/'\1 >=/" tensorflow/tools/pip_package/setup.py
  - name: configure
    run: |
      PYTHON_BIN_PATH=$(command -v python3)
      PYTHON_LIB_PATH=$(python3 -c 'import site; print(site.getsitepackages()[0])')
      export PYTHON_BIN_PATH PYTHON_LIB_PATH
      # Some of LLVM's scripts call this path, and need Python 3.
      ln -sf "$PYTHON_BIN_PATH" /usr/bin/python
      ./configure
  - uses: bazel
    with:
      binary: ${{ bazel }}
      options: --config=noaws --config=nogcp --config=nohdfs --config=nonccl
      targets: //tensorflow/tools/pip_package:build_pip_package
  - name: wheel
    run: bazel-bin/tensorflow/tools/pip_package/build_pip_package "$PWD/dist"
test:
  - python: |
      import numpy
      import tensorflow as tf

      inputs = numpy.linspace(-1, 1, 64, dtype="float32")[:, None]
      model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
      model.compile(tf.keras.optimizers.SGD(0.5), "mse")
      model.fit(inputs, 3 * inputs + 1, epochs=30, verbose=0)
      assert abs(model(numpy.array([[2.0]])).numpy().item() - 7) < 0.01
overrides:
  - when: {manager: [dnf, yum]}
    packages:
      build: [libstdc++-static]
  - when: {manager: apt}
    packages:
      build: [git, unzip]
