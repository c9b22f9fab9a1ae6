name: cffi
version: "1.17.1"
description: Python's foreign function interface for C
maturity: tested
source:
  debian: python-cffi
  suite: trixie
packages:
  build: [libffi-dev, pkg-config]
  run: [python3-pycparser]
waived_features: [sve]  # It has no loops worth vectorising.
test:
  - python: |
      import cffi

      ffi = cffi.FFI()
      ffi.cdef("double pow(double, double); void qsort(void*, size_t, size_t, int (*)(int*, int*));")
      assert ffi.dlopen("libm.so.6").pow(2, 10) == 1024
      numbers = ffi.new("int[]", [3, 1, 2])
      ffi.dlopen(None).qsort(numbers, 3, ffi.sizeof("int"), ffi.callback("int(int*, int*)", lambda a, b: a[0] - b[0]))
      assert list(numbers) == [1, 2, 3]
