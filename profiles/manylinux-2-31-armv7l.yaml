description: Any ARMv7 Linux with glibc 2.31 and Python 3.13; built in the manylinux_2_31 image
extends: base/board.yaml
target:
  arch: armv7l
  cpu: cortex-a9
  python: "3.13"
system:
  image: quay.io/pypa/manylinux_2_31_armv7l:2025.10.10-1
  manager: apt
  mirror: ${{ mirror }}
  compiler_suite: bullseye  # It has a cross compiler for the image's GCC 9.
  path: [/opt/python/cp313-cp313/bin]
  default_packages: false  # The image has its own Python and compiler.
recipes: []
