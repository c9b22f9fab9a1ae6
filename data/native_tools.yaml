# The host-architecture programs that replace the target's. Each shadows the target's program of the
# same name, where both come from the same upstream version of their package.
#
# bash, pkg-config and apt have no native tools: they know their architecture, and cost little time.

# Installed too, beside the cross compiler.
support: [distcc, perl-base, python3, python3-yaml]
# An apt pattern. mimalloc makes a compiler about a tenth faster.
allocator: "?and(?name(^libmimalloc[0-9]),?version(.))"

# A recipe with one of these build or pip packages gets a step that fetches its crates.
rust_packages: [cargo*, rust, rustc*, librust-*, "*maturin*", "*setuptools?rust*"]

programs:
  cmake: [cmake, ctest, cpack]
  coreutils: [basename, cat, chmod, chown, cp, cut, date, dirname, echo, env, expr, head, install, ln, ls,
              md5sum, mkdir, mktemp, mv, readlink, realpath, rm, rmdir, sha256sum, sort, stat, tail, tee,
              test, touch, tr, uniq, wc]
  cython3: [cython, cython3]
  dash: [dash]
  diffutils: [cmp, diff]
  dpkg: [dpkg, dpkg-deb, dpkg-divert, dpkg-query, dpkg-split, dpkg-statoverride, dpkg-trigger, update-alternatives]
  findutils: [find, xargs]
  grep: [grep]
  gzip: [gzip]
  make: [make]
  ninja-build: [ninja]
  protobuf-compiler: [protoc]
  sed: [sed]
  tar: [tar]

# From the cross binutils, which go with the compiler.
binutils: [ar, as, ld.bfd, ld.gold, nm, objcopy, objdump, ranlib, readelf, strip]

# The native tools that serve the packages' own scripts too.
while_installing: [coreutils, dash, diffutils, dpkg, findutils, grep, gzip, sed, tar]
# These need only perl-base, and do not ask for the architecture. `frontend` is debconf's.
perl_scripts: [deb-systemd-helper, frontend]

# A recipe's `packages.host` are a layer below the target's root. These paths are excluded, so that no build takes the
# host's headers, compilers or Python for the target's.
excluded_from_host_layer: [etc/*-release, etc/*_version, etc/apt, etc/dpkg, etc/ld.so.*, etc/python*, usr/include,
                           usr/lib/gcc, usr/lib/os-release, usr/lib/pkgconfig, usr/lib/python*, usr/libexec/gcc,
                           usr/sbin, usr/share/doc, usr/share/locale, usr/share/man, usr/share/pkgconfig, var]
