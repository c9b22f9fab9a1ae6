description: Fujitsu FX700 or FX1000 on the RHEL 8 family, with GCC 8
extends: a64fx-py313.yaml
target:
  python: "3.8"
  cflags: [-march=armv8.2-a+sve]  # GCC 8 does not know the A64FX by name.
system:
  image: docker.io/rockylinux/rockylinux:8.10.20240528
  manager: dnf
  mirror: ${{ mirror }}
  default_packages: false  # They would bring Python 3.6.
packages:
  run: [python38, python38-pip]
  build: [gcc, gcc-c++, make, patch, python38-devel, python38-setuptools, python38-wheel]
recipes: [torch-fujitsu]
