name: qrupdate
description: Fortran with CMake, many small files
source: {debian: qrupdate}
packages:
  build: [gfortran, libblas-dev, liblapack-dev]
steps:
  - uses: cmake-install
artifacts: []
