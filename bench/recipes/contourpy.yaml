name: contourpy
description: meson and pybind11
source: {debian: contourpy}
packages:
  build: [ninja-build, pkg-config, python3-mesonpy, python3-pybind11]
  run: [python3-numpy]
test:
  - python: import contourpy; assert len(contourpy.contour_generator(z=[[0, 0], [1, 1]]).lines(0.5)) == 1
