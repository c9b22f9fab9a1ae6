name: pybind11
version: "2.13.6"
description: The pybind11 headers, for torch on releases whose own are too old
maturity: tested
source:
  debian: pybind11
  suite: trixie
steps:
  - uses: cmake-install
    with:
      options: -DPYBIND11_TEST=OFF
artifacts: []
