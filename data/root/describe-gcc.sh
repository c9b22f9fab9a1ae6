#!/bin/bash
# Records in the current directory what a driver of GCC does by default.
# usage: describe-gcc.sh PROGRAM
set -e -o pipefail
gcc=$1
"$gcc" -### -c -x c /dev/null 2>&1 | grep -m1 ^COLLECT_GCC_OPTIONS= | grep -o "'-m[^']*'" | tr -d "'" >flags || true
"$gcc" -O2 -dM -E -x c /dev/null >macros
for language in c c++; do
  # An installation may lack C++.
  "$gcc" -E -v -x "$language" /dev/null 2>&1 | sed -n '/^#include </,/^End/s/^ //p' >"includes-$language" || true
done
dirname "$("$gcc" -print-libgcc-file-name)" >library-directory
"$gcc" -print-prog-name=cc1 >cc1
