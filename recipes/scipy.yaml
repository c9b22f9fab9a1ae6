name: scipy
version: "1.15.3"
description: SciPy, with OpenBLAS bundled; needs Debian 13
maturity: tested
source:
  debian: scipy
  suite: trixie
  debian_patches: false  # They rename files for Debian's several Pythons.
packages:
  build: [cython3, gfortran, libopenblas-dev, ninja-build, pkg-config, python3-mesonpy, python3-numpy,
          python3-pybind11]
steps:
  - name: submodules  # Debian ships them in a directory of their own.
    run: cp -r submodules/. .
  - uses: python-wheel
    with:
      # Pythran would generate its code under emulation. Without it, a few functions use their Python versions.
      settings: setup-args=-Duse-pythran=false
memory_per_job: 2G
test:
  - python: |
      import numpy as np
      from scipy import fft, integrate, interpolate, linalg, optimize, sparse, special
      from scipy.sparse.linalg import eigsh
      a = np.random.default_rng(0).standard_normal((20, 20))
      assert np.allclose(a @ linalg.inv(a), np.eye(20))
      assert np.allclose(fft.ifft(fft.fft(a)).real, a)
      assert np.isclose(special.gamma(5), 24)
      assert np.isclose(optimize.brentq(lambda x: x * x - 2, 0, 2), 2 ** 0.5)
      # ARPACK, LSODA and FITPACK are Fortran.
      assert np.allclose(eigsh(sparse.diags(np.arange(1.0, 31)), k=1)[0], 30)
      assert np.isclose(integrate.odeint(lambda y, t: -y, 1, [0, 1])[1, 0], np.exp(-1))
      x = np.linspace(0, 1, 9)
      assert np.isclose(interpolate.splev(0.3, interpolate.splrep(x, x ** 3)), 0.027)
