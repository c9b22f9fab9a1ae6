#!/bin/bash
# Records in /.t4p/out what the target's compiler does by default, and builds the preload library.
set -e -o pipefail
cd /.t4p/out
options=()
[ ! -e /sys/firmware/devicetree/base ] || options=(-DT4P_DEVICE_TREE)
gcc -std=gnu11 "${options[@]}" -shared -fPIC -O0 /.t4p/data/preload.c -o preload.so -ldl &
compiler_pid=$!
bash /.t4p/data/describe-gcc.sh gcc
if command -v dpkg-query >/dev/null; then dpkg-query --show 'gcc*' 'g++*' 'binutils*'; fi >packages
gcc --version >>packages
python3 -S -c 'import sys; print("%d.%d" % sys.version_info[:2])' >python
# shellcheck disable=SC2016
make --no-builtin-rules --silent --file=- <<<'all: ; @echo $(MAKE_HOST)' >make-host
wait "$compiler_pid"
