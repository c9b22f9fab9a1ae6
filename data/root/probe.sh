#!/bin/bash
# Leaves in /.t4p/out what has to be equal with native tools and without.
set -e -o pipefail
cd /.t4p/out
# Only the compiler's version string may differ.
reproducible_flags=(-fno-ident -gno-record-gcc-switches -frandom-seed=0)
gcc "${reproducible_flags[@]}" -O2 -g -c /.t4p/data/probe.c -o c-object &
c_compiler_pid=$!
g++ "${reproducible_flags[@]}" -O2 -c /.t4p/data/probe.cpp -o c++-object
wait "$c_compiler_pid"
gcc -dM -E -x c /dev/null | grep -v __VERSION__ | sort >predefined-macros
g++ c-object c++-object -o /tmp/program
/tmp/program >program-output
readelf -h -A -d /tmp/program | grep -E 'Type:|Flags:|Tag_|NEEDED|FLAGS' >program-attributes
