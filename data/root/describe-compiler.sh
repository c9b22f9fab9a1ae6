#!/bin/bash
# Writes a compiler's properties into DIRECTORY, one per file. Writes nothing if it is for another machine.
# usage: describe-compiler.sh DIRECTORY PROGRAM
# With T4P_RUST_RELEASE, PROGRAM is an official rustc that the root does not have.
set -e -o pipefail
directory=$1
program=$2

start_description() {
  mkdir "$directory"
  cd "$directory"
  echo "$1" >family
  echo "$program" >program
}

# Prints the Debian package that has this file, if there is one.
find_package() {
  dpkg-query --search "$1" 2>/dev/null | sed 's/:.*//' || true
}

describe_rust() {
  start_description rust
  if [ -n "${T4P_RUST_RELEASE:-}" ]; then
    echo "$T4P_RUST_RELEASE" >release
    echo "$T4P_RUST_TRIPLE" >triple
  else
    "$program" -vV | tee version | sed -n 's/^host: //p' >triple
    dirname "${program%/*}" >sysroot
    for name in rustc cargo; do find_package "${program%/*}/$name"; done >packages
  fi
  [ ! -e /usr/bin/maturin ] || find_package /usr/bin/maturin >maturin-package
  python3 -S -c 'import sysconfig; print(__import__(sysconfig._get_sysconfigdata_name()).__file__)' >python-configuration
}

describe_clang() {
  start_description clang
  "$program" --version >version
  sed -n '1s/.*version \([0-9]*\).*/\1/p' version >major
  echo "$1" >triple
  "$program" -print-resource-dir >resource-directory
  [ ! -e "${program%/*}/lld" ] || echo true >lld
}

describe_gcc() {
  start_description gcc
  case ${program##*/} in
    *gfortran*) echo gfortran ;;
    *++*) echo g++ ;;
    *) echo gcc ;;
  esac >driver
  "$program" --version >version
  "$program" -dumpversion | cut -d. -f1 >major
  bash /.t4p/data/describe-gcc.sh "$program"
  IFS=: read -ra paths < <("$program" -print-search-dirs | sed -n 's/^libraries: =//p')
  realpath --quiet --canonicalize-existing "${paths[@]}" | awk '!seen[$0]++' >library-path || true
  [ "$(<driver)" = gfortran ] || return 0
  "$program" -### -c -x f95 /dev/null 2>&1 | grep -o -- '-fpre-include=[^ "]*' >fortran-options || true
}

if [ "${program##*/}" = rustc ]; then
  describe_rust
  exit
fi
triple=$("$program" -dumpmachine) || exit 0
machine=$(uname -m)
[[ $triple = "${machine%v?l}"*linux* ]] || exit 0
case ${program##*/} in
  clang*) describe_clang "$triple" ;;
  *) describe_gcc ;;
esac
