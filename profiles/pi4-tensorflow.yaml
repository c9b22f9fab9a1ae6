description: Raspberry Pi 4 on any 64-bit Linux with Python 3.9; built in the manylinux2014 image
extends: pi4-py313.yaml
target:
  python: "3.9"
system:
  # A dated tag: later images drop old Pythons. This one already has its yum repositories in the CentOS vault.
  image: quay.io/pypa/manylinux2014_aarch64:2025.05.16-1
  manager: yum
  mirror: ${{ mirror }}
  compiler_suite: bullseye  # It has a cross compiler for the image's GCC 10.
  path: [/opt/python/cp39-cp39/bin]
  default_packages: false  # The image has its own Python and compiler.
memory: 12G
recipes: [tensorflow]
