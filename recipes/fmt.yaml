name: fmt
version: "10.1.1"
description: The fmt library, for torch on releases whose own is too old
maturity: tested
source:
  debian: fmtlib
  suite: trixie
steps:
  - uses: cmake-install
    with:
      options: -DFMT_DOC=OFF -DFMT_TEST=OFF
artifacts: []
