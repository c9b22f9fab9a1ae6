name: xnnpack
version: "0.0.20241108"
description: The XNNPACK library, for torch on releases whose own is too old
needs: [cpuinfo, pthreadpool]
source:
  debian: xnnpack
  suite: trixie
packages:
  build: [libfp16-dev, libfxdiv-dev]
steps:
  - uses: cmake-install
    with:
      options: >-
        -DXNNPACK_LIBRARY_TYPE=shared -DXNNPACK_USE_SYSTEM_LIBS=ON -DXNNPACK_BUILD_ALL_MICROKERNELS=OFF
        -DXNNPACK_BUILD_BENCHMARKS=OFF -DXNNPACK_BUILD_TESTS=OFF -DXNNPACK_ENABLE_KLEIDIAI=OFF
        -DCPUINFO_SOURCE_DIR=/usr/local -DPTHREADPOOL_SOURCE_DIR=/usr/local
artifacts: []
