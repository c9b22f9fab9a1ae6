#!/bin/bash
# Builds and runs a small program with one compiler. Files named *-object in /.t4p/out are equal if a replacement
# compiles identically. The others have to be equal for it to be used at all.
# usage: probe-compiler.sh KIND PROGRAM
set -e -o pipefail
kind=$1
compiler=$2
cd /.t4p/out
sources=/.t4p/data
flags=(-O2 -fno-ident -frandom-seed=0)

write_macros() {
  "$compiler" -O2 -dM -E -x c /dev/null | grep -vE '_VERSION__|_(MINOR|PATCHLEVEL|RH_RELEASE|minor|patchlevel|version)__|__OPTIMIZE__' |
    sort >predefined-macros
}

case $kind in
  rust)
    "$compiler" -O $sources/probe.rs -o /tmp/program
    "$compiler" --print=cfg >configuration
    ;;
  gfortran)
    "$compiler" "${flags[@]}" -J/tmp -c $sources/probe.f90 -o fortran-object
    "$compiler" fortran-object -o /tmp/program
    ;;
  g++)
    "$compiler" "${flags[@]}" -c -x c $sources/probe.c -o c-object
    "$compiler" "${flags[@]}" -c $sources/probe.cpp -o c++-object
    "$compiler" c-object c++-object -o /tmp/program
    write_macros
    ;;
  *)
    "$compiler" "${flags[@]}" -DPROBE_MAIN -c $sources/probe.c -o c-object
    "$compiler" c-object -lm -o /tmp/program
    write_macros
    ;;
esac
/tmp/program >program-output
# Not NEEDED: distributions differ in whether they pass --as-needed.
readelf -h -A /tmp/program | grep -E 'Class:|Machine:|Type:|Flags:|Tag_' >program-attributes
