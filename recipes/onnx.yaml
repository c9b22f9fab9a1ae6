name: onnx
version: "1.17.0"
description: The ONNX library, for torch on releases whose own is too old
maturity: tested
source:
  debian: onnx
  suite: trixie
packages:
  build: [libprotobuf-dev, protobuf-compiler]
steps:
  - uses: cmake-install
    with:
      options: -DONNX_USE_PROTOBUF_SHARED_LIBS=ON
artifacts: []
