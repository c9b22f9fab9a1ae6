name: mapbox-earcut
description: CMake and pybind11
source: {debian: python-mapbox-earcut}
packages:
  build: [cmake, ninja-build, python3-pybind11, python3-scikit-build-core]
  run: [python3-numpy]
test:
  - python: |
      import mapbox_earcut, numpy
      assert len(mapbox_earcut.triangulate_float64(numpy.array([[0.0, 0], [1, 0], [1, 1]]), [3])) == 3
