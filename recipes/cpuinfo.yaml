name: cpuinfo
version: "0.0.20250327"
description: The cpuinfo library, for torch on releases whose own is too old
maturity: tested
source:
  debian: cpuinfo
  suite: trixie
steps:
  - uses: cmake-install
    with:
      options: >-
        -DCPUINFO_BUILD_BENCHMARKS=OFF -DCPUINFO_BUILD_MOCK_TESTS=OFF -DCPUINFO_BUILD_TOOLS=OFF
        -DCPUINFO_BUILD_UNIT_TESTS=OFF -DCPUINFO_LOG_LEVEL=error
artifacts: []
