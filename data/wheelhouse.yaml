# What the resolver knows about Python packages and Debian's packages.

# Build requirements that are compiled programs. They run on the host, and are never built for the board.
#   packages       Debian's, of which the first has the version; used where that fits the requirement
#   modules        those of its Python modules that a build imports
#   host_packages  what its wheel for the host needs
#   env            makes its source archive build as pure Python
tools:
  cmake: {packages: [cmake], host_packages: [libstdc++6]}
  cython: {env: {NO_CYTHON_COMPILE: "true"}}
  maturin: {packages: [python3-maturin], modules: [maturin], host_packages: [libgcc-s1]}
  ninja: {packages: [ninja-build], host_packages: [libstdc++6]}
  patchelf: {packages: [patchelf], runs_from_host_layer: true}

# What a build requirement runs without declaring it.
implied_packages:
  maturin: [cargo]
  meson-python: [ninja-build, pkg-config]
  pkgconfig: [pkg-config]
  scikit-build: [cmake, ninja-build]
  scikit-build-core: [cmake, ninja-build]
  setuptools-rust: [cargo]
# These would otherwise be asked for only after a first attempt.
implied_requirements:
  meson-python: [patchelf]

# By the last part of a PEP 725 name. For any other, libNAME-dev and NAME-dev are tried.
external_dependencies:
  blas: [libblas-dev]
  c: []
  c++: []
  cpp: []
  cxx: []
  fortran: [gfortran]
  lapack: [liblapack-dev]
  libxslt: [libxslt1-dev]
  openssl: [libssl-dev]
  pkg-config: [pkg-config]
  python: []
  rust: [cargo]
  zlib: [zlib1g-dev]

# Of the build dependencies that data/new/starters.yaml takes: those that only serve Debian's own tests and
# further variants, and are large.
omitted_build_dependencies: ["*mpi*", "libgtk*", "libqt*", "qt*", "tcl*", "tk*", "python*", "libwx*", "libboost-all*"]

# What a failed build lacks, by its output. The group is the name.
missing:
  header:
    - 'fatal error: ([\w./+-]+\.(?:h|hh|hpp|hxx)): No such file'
    - "fatal error: '([\\w./+-]+\\.(?:h|hh|hpp|hxx))' file not found"
  pkg-config:
    - "Package '?([\\w.+-]+)'?,? (?:was not found in the pkg-config|required by .*not found|not found)"
    - "No package '([\\w.+-]+)' found"
    - 'ERROR: Dependency "([\w.+-]+)" not found'
    - "ERROR: Dependency lookup for ([\\w.+-]+) with method"
    - 'The system library `([\w.+-]+)` required by crate'
  library:
    - 'cannot find -l([\w.+-]+)'
    - 'Could NOT find ([\w.+-]+) \(missing'
  program:
    - '(?m)(?:sh: (?:line )?\d+: |sh: )([\w.+-]+): (?:command )?not found$'
    - "No such file or directory: '([a-z][\\w+-]*)'"
    - "command '([\\w.+-]+)' failed: No such file"
    - "unable to execute '([\\w.+-]+)': No such file"
    - "ERROR: Program '([\\w.+-]+)' not found"
    - '(\w+[_-]config) (?:executable )?not found'
  module:
    - "No module named '(\\w+)"

# Where the archive has no Contents index, or several packages have the file. Names are guessed for the rest.
files:
  curl-config: libcurl4-openssl-dev
  curl/curl.h: libcurl4-openssl-dev
  gfortran: gfortran
  jpeglib.h: libjpeg-dev
  lber.h: libldap-dev
  libudev.h: libudev-dev
  mysql_config: default-libmysqlclient-dev
  openssl: libssl-dev
  pg_config: libpq-dev
  portaudio.h: portaudio19-dev
  rustc: cargo
  sql.h: unixodbc-dev
  zlib: zlib1g-dev
  zlib.h: zlib1g-dev

# Build requirements that projects import without declaring them.
modules: {Cython: cython, cffi: cffi, numpy: numpy, pkg_resources: setuptools<81, pybind11: pybind11, wheel: wheel}

# Lines of a successful build that tell of an omitted feature.
omitted_features:
  - '--- (.+) support not available'
  - 'Run-time dependency (\S+) found: NO'
  - 'Could NOT find (\S+)'
  - '(?i)(?:building|compiling|continuing) without (?!cython)([\w+-]+(?: support)?)'
  - "Package '?([\\w.+-]+)'? was not found in the pkg-config"
  - 'fatal error: ([\w./+-]+\.h(?:pp)?): No such file'
  - 'building extension "(\S+)" failed'
