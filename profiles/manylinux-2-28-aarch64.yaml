description: Any 64-bit ARM Linux with glibc 2.28 and Python 3.13; built in the manylinux_2_28 image
maturity: rehearsed
extends: base/board.yaml
target:
  arch: aarch64
  cpu: cortex-a53
  python: "3.13"
system:
  image: quay.io/pypa/manylinux_2_28_aarch64:2025.10.10-1
  manager: dnf
  mirror: ${{ mirror }}
  path: [/opt/python/cp313-cp313/bin]
  default_packages: false  # The image has its own Python and compiler.
recipes: []
