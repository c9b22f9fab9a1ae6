name: numpy
version: "2.2.4"
description: NumPy, with OpenBLAS bundled
maturity: tested
source:
  - debian: numpy
    suite: trixie
    debian_patches: false  # They move the headers out of the package.
  # Earlier releases' own copies of these are too old.
  - {debian: cython, suite: trixie, into: .tools/cython, when: {not: {suite: trixie}}}
  - {debian: meson-python, suite: trixie, into: .tools/meson-python, when: {not: {suite: trixie}}}
  - {debian: pyproject-metadata, suite: trixie, into: .tools/metadata, when: {not: {suite: trixie}}}
  - {debian: python-packaging, suite: trixie, into: .tools/packaging, when: {not: {suite: trixie}}}
packages:
  build: [ninja-build, pkg-config]
steps:
  - name: build-tools
    when: {not: {suite: trixie}}
    run: |
      cp -r .tools/{meson-python/mesonpy,metadata/pyproject_metadata,packaging/src/packaging} /usr/lib/python3/dist-packages
      printf '#!/bin/sh\nexec t4p-host-python %s/.tools/cython/cython.py "$@"\n' "$PWD" >/usr/local/bin/cython
      chmod +x /usr/local/bin/cython
  - uses: python-wheel
    with:
      settings: setup-args=-Dallow-noblas=false
test:
  - python: |
      import numpy as np

      a = np.random.default_rng(0).standard_normal((40, 40))
      b = np.arange(40.0)
      assert np.allclose(a @ np.linalg.solve(a, b), b)
      u, s, vt = np.linalg.svd(a)
      assert np.allclose(u * s @ vt, a)
      assert np.allclose(np.linalg.eigvalsh([[2, 1], [1, 2]]), [1, 3])
      assert np.allclose(np.fft.ifft(np.fft.fft(b)).real, b)
overrides:
  - when: {suite: trixie}
    packages:
      build: [cython3, python3-mesonpy]
  - when: {not: {architecture: armel}}
    packages:
      build: [libopenblas-dev]
  - when: {architecture: armel}  # It has no OpenBLAS.
    packages:
      build: [libblas-dev, liblapack-dev]
