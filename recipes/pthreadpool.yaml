name: pthreadpool
version: "0.0.20240616"
description: The pthreadpool library, for XNNPACK on releases whose own is too old
source:
  debian: pthreadpool
  suite: trixie
packages:
  build: [libfxdiv-dev]
steps:
  - uses: cmake-install
    with:
      options: -DPTHREADPOOL_BUILD_BENCHMARKS=OFF -DPTHREADPOOL_BUILD_TESTS=OFF
artifacts: []
