# The packages of bench/make_index.py, with their Debian source packages.
packages:
  # setuptools
  bitarray: python-bitarray
  brotli: brotli
  ciso8601: python-ciso8601
  coverage: python-coverage
  crcmod: python-crcmod
  evdev: python-evdev
  greenlet: python-greenlet
  kiwisolver: kiwisolver
  lz4: python-lz4
  markupsafe: markupsafe
  multidict: python-multidict
  mysqlclient: python-mysqldb
  netifaces: netifaces
  pillow: pillow
  psutil: python-psutil
  psycopg2: psycopg2
  pyaudio: python-pyaudio
  pycryptodome: pycryptodome
  pycurl: pycurl
  pyodbc: pyodbc
  python-ldap: python-ldap
  regex: python-regex
  rpi-gpio: rpi.gpio
  setproctitle: python-setproctitle
  simplejson: simplejson
  spidev: spidev
  tornado: python-tornado
  ujson: ujson
  websockets: python-websockets
  wrapt: python-wrapt
  zope-interface: zope.interface
  # Cython
  aiohttp: python-aiohttp
  cftime: cftime
  cytoolz: python-cytoolz
  frozenlist: frozenlist
  gevent: python-gevent
  h5py: h5py
  httptools: python-httptools
  lxml: lxml
  msgpack: python-msgpack
  propcache: python-propcache
  pyyaml: pyyaml
  shapely: python-shapely
  sqlalchemy: sqlalchemy
  yarl: yarl
  # meson-python
  contourpy: contourpy
  dbus-python: dbus-python
  matplotlib: matplotlib
  numpy: numpy
  pandas: pandas
  pycairo: pycairo
  # scikit-build-core
  iminuit: iminuit
  pyzmq: pyzmq
  # maturin
  jellyfish: python-jellyfish
  orjson: python-orjson
  rpds-py: rpds-py
  # cffi
  argon2-cffi: python-argon2
  cffi: python-cffi
  pynacl: python-nacl
  zstandard: python-zstandard

# Their dependencies that are pure Python, but not of the architecture `all` in Debian.
other_sources:
  fonttools: fonttools

# Debian's packages of build requirements. Each, and all that it or a package above depends on, becomes a wheel.
build_tools: [cython3, meson, python3-cppy, python3-expandvars, python3-mesonpy,
              python3-six, python3-pkgconfig, python3-pybind11,
              python3-pytest, python3-scikit-build-core, python3-setuptools-scm, python3-setuptools-whl, python3-toml,
              python3-tomli, python3-versioneer, python3-wheel]

# Packages and versions that Debian lacks or has changed, from conda-forge.
conda_packages: [python-tzdata, "cython=3.0.12=py313*", cython=0.29.37, meson=1.2.1, meson-python=0.13.1, "cython=3.0.11=py311*", pycparser=2.22, setuptools=73]

# These lock crates that only crates.io has. They get Debian's patches, which fit Debian's crates.
patched: [jellyfish, orjson]

# What Debian has removed from a tarball: a vendored library, by its source package, or a file that only has to exist.
removed:
  argon2-cffi: {extras/libargon2: argon2}
  matplotlib: {lib/matplotlib/tests/Courier10PitchBT-Bold.pfb: "", lib/matplotlib/tests/cmr10.pfb: ""}
  ujson: {deps/double-conversion: double-conversion}
