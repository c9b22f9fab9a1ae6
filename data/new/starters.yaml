# The lookup tables of `t4p new`.

# By the ID in /etc/os-release. Without `image`, the root is bootstrapped.
#   default_cpu      what its compilers target with no flags
#   raspberry_pi_os  what the profile extends if the board has Raspberry Pi's archive
#   tag              major: the image's tag is only the release's first number
systems:
  debian: {extends: board, raspberry_pi_os: rpios64}
  raspbian: {extends: raspbian, raspberry_pi_os: rpios32, default_cpu: arm1176}
  ubuntu: {extends: board, image: docker.io/library/ubuntu, manager: apt}
  fedora: {extends: board, image: docker.io/library/fedora, manager: dnf}
  rocky: {extends: board, image: docker.io/library/rockylinux, manager: dnf, tag: major}
  almalinux: {extends: board, image: docker.io/library/almalinux, manager: dnf, tag: major}

# Wildcards on the URLs of a board's apt sources.
archives:
  base: ["*.debian.org/*", "*raspbian.org/*", "*//raspbian.raspberrypi.*", "mirror+*"]
  raspberry_pi: ["*//archive.raspberrypi.com/*", "*//archive.raspberrypi.org/*"]
  raspberry_pi_entry: >-
    {name: raspberrypi, url: "${{ rpi_mirror }}", key: {url: "${{ rpi_key_url }}", fingerprints: ["${{ rpi_key_fingerprint }}"]}}

page_sizes: {4096: 4K, 16384: 16K, 65536: 64K}

# Compilers do not use these, and whether /proc/cpuinfo has them depends on the kernel.
ignored_features: [apic, cpuid, de, dgh, dit, evtstrm, java, lpae, mca, mce, msr, mtrr, paca, pacg, pae, pat, pge,
                   pse, pse36, sep, ssbs, thumbee, tsc, vfpd32]

# qemu could not run its wheels.
never_chosen: [x86-64-v4]

# Debian's packages for build requirements. Any other requirement comes from pip's index.
build_requirements:
  cffi: [python3-cffi]
  cmake: [cmake]
  cython: [cython3]
  flit-core: [flit]
  hatch-vcs: [python3-hatch-vcs]
  hatchling: [python3-hatchling]
  maturin: [cargo, python3-maturin]
  meson: [meson]
  meson-python: [ninja-build, pkg-config, python3-mesonpy]
  ninja: [ninja-build]
  numpy: [python3-numpy]
  oldest-supported-numpy: [python3-numpy]
  packaging: [python3-packaging]
  pbr: [python3-pbr]
  pkgconfig: [python3-pkgconfig]
  poetry-core: [python3-poetry-core]
  pybind11: [python3-pybind11]
  pytest-runner: []
  scikit-build: [cmake, ninja-build, python3-skbuild]
  scikit-build-core: [cmake, ninja-build, python3-scikit-build-core]
  setuptools: []
  setuptools-rust: [python3-setuptools-rust]
  setuptools-scm: [python3-setuptools-scm]
  versioneer: [python3-versioneer]
  wheel: []

# By the language that a project declares.
compilers: {fortran: gfortran, rust: cargo}

# The variable that sets the version for each plugin, for a source archive without a PKG-INFO.
version_variables: {hatch-vcs: SETUPTOOLS_SCM_PRETEND_VERSION, setuptools-scm: SETUPTOOLS_SCM_PRETEND_VERSION}

# Wildcards on a Debian source package's Build-Depends.
debian_build_dependencies:
  take: ["*-dev", cmake, gfortran, pkg-config, pkgconf, swig]
  leave: [autotools-dev, dpkg-dev, "libpython3*", "python3-all*", python3-dev]
