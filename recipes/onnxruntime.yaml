name: onnxruntime
version: "1.21.0"
description: ONNX Runtime for the CPU; needs Debian 13
source:
  debian: onnxruntime
  suite: trixie
memory_per_job: 2G
packages:
  build: [cmake, flatbuffers-compiler-dev, libabsl-dev, libboost-dev, libcpuinfo-dev, libdlpack-dev, libeigen3-dev,
          libflatbuffers-dev, libhowardhinnant-date-dev, libmsgsl-dev, libonnx-dev, libprotobuf-dev, libpthreadpool-dev,
          libre2-dev, libsafeint-dev, libxnnpack-dev, ninja-build, nlohmann-json3-dev, pkgconf, protobuf-compiler,
          python3-numpy, python3-onnx, python3-packaging, python3-pybind11, zlib1g-dev]
  run: [python3-coloredlogs, python3-flatbuffers, python3-numpy, python3-packaging, python3-protobuf, python3-sympy]
patches:
  - file: patches/onnxruntime-precompiled-headers.patch
  - file: patches/onnxruntime-re2.patch
steps:
  - name: compile
    incremental: true
    # In the source directory, where setup.py looks for the extension. -O2 is what Debian tests.
    run: |
      cmake -S cmake -B . -G Ninja --compile-no-warning-as-error -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C{,XX}_FLAGS_RELEASE="-O2 -DNDEBUG -Wno-psabi" -DPYTHON_VERSION=${{ python }} \
        -Deigen_SOURCE_PATH=/usr/include/eigen3 -Donnxruntime_ONNX_PROTO_DATA_DIR=/usr/lib/python3/dist-packages \
        -Donnxruntime_{DISABLE_ABSEIL,ENABLE_{DLPACK,PYTHON},USE_{FULL_PROTOBUF,PREINSTALLED_EIGEN,XNNPACK}}=ON \
        -Donnxruntime_BUILD_UNIT_TESTS=OFF
      cmake --build .
  - uses: python-wheel
test:
  - python: |
      import numpy as np
      import onnxruntime

      def field(number, *parts):
          """A protobuf field of less than 16 KiB."""
          data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
          return bytes([number << 3 | 2, len(data) & 127 | 128, len(data) >> 7]) + data

      def node(operator, output, *inputs):
          return field(1, *(field(1, name) for name in inputs), field(2, output), field(4, operator))

      def float_tensor(number, name):
          return field(number, field(1, name), field(2, field(1, b"\x08\x01")))

      random = np.random.default_rng(0)
      inputs = {name: random.standard_normal(shape, np.float32)
                for name, shape in {"image": (1, 3, 8, 8), "kernel": (4, 3, 3, 3), "dense": (144, 5)}.items()}
      graph = field(7, node("Conv", "a", "image", "kernel"), node("Relu", "b", "a"), node("Flatten", "c", "b"),
                    node("MatMul", "logits", "c", "dense"), field(2, "net"),
                    *(float_tensor(11, name) for name in inputs), float_tensor(12, "logits"))
      session = onnxruntime.InferenceSession(b"\x08\x08" + graph + field(8, b"\x10\x0d"))  # IR 8, operator set 13.

      windows = np.lib.stride_tricks.sliding_window_view(inputs["image"], (3, 3), (2, 3))
      features = np.maximum(np.einsum("ncyxij,ocij->noyx", windows, inputs["kernel"]), 0)
      assert np.allclose(session.run(None, inputs)[0], features.reshape(1, -1) @ inputs["dense"], atol=1e-3)
