#!/bin/bash
# Cross-builds glibc and GCC's libraries for ARMv6 hard-float into $1/out, on Debian 12.
# Needs: bison flex g++-arm-linux-gnueabihf gawk gcc-12-source glibc-source libmpc-dev
set -e -o pipefail
top=$1 triplet=arm-linux-gnueabihf
out=$top/out
mkdir -p "$out"
export MAKEFLAGS="-s -j${JOBS:-$(nproc)}"
# -B puts what has been built so far before Debian's ARMv7 start-up files and libraries.
flags="-march=armv6+fp -mfpu=vfp -mfloat-abi=hard -marm -B$out/"
cross=(--build="$(gcc -dumpmachine)" --host="$triplet" "CC=$triplet-gcc $flags" "CXX=$triplet-g++ $flags"
  CFLAGS=-O2 CXXFLAGS=-O2)

unpack() {
  [ ! -e "$top/$1" ] || return 0
  mkdir "$top/$1"
  tar -C "$top/$1" -xf "$2" --strip-components=1 --exclude={testsuite,libgo,libphobos,localedata}/\*/\*
}

# Enters a build directory, and configures it unless an earlier run has.
enter() {
  mkdir -p "$top/$1" && cd "$top/$1"
  [ -e Makefile ] || "$top/$2/configure" --quiet "${@:3}"
}

enter_gcc_library() {
  enter "gcc-build/$triplet/$1" "gcc/$1" "${cross[@]}" --target="$triplet" --with-target-subdir="$triplet" \
    --disable-multilib "${@:2}"
}

unpack gcc /usr/src/gcc-12/gcc-12*.tar.xz
unpack glibc /usr/src/glibc/glibc-2*.tar.xz

# libgcc takes its description of the target from a configured compiler, which need not be built.
enter gcc-build gcc --target="$triplet" --with-sysroot=/ --enable-languages=c --disable-multilib --disable-nls \
  --with-arch=armv6 --with-fpu=vfp --with-float=hard CFLAGS=-O0 CXXFLAGS=-O0
make all-build-libiberty all-build-libcpp configure-gcc
make -C gcc --assume-old={specs,xgcc} libgcc.mvars tconfig.h tm.h insn-constants.h insn-modes.h options.h version.h \
  arm-cpu.h arm-isa.h
enter_gcc_library libgcc
make libgcc.a libgcc_eh.a crt{begin,end}{,S}.o crtbeginT.o
cp libgcc.a libgcc_eh.a crt*.o "$out"

mkdir -p "$top/glibc-build"
printf '%s = /lib/%s\n' slibdir "$triplet" >"$top/glibc-build/configparms"
printf '%s\n' "libdir = /usr/lib/$triplet" 'rtlddir = /lib' >>"$top/glibc-build/configparms"
enter glibc-build glibc "${cross[@]}" --prefix=/usr --disable-werror --with-headers="/usr/$triplet/include" \
  --without-selinux CXX=false
make lib
make math/others
cp csu/{crt1,Scrt1,crti,crtn}.o libc_nonshared.a "$out"
cp libc.so "$out/libc.so.6"
cp math/libm.so "$out/libm.so.6"
cp elf/ld.so "$out/ld-linux-armhf.so.3"
echo "GROUP ($out/libc.so.6 $out/libc_nonshared.a AS_NEEDED ($out/ld-linux-armhf.so.3))" >"$out/libc.so"
ln -sf libm.so.6 "$out/libm.so"

enter_gcc_library libgcc
make libgcc_s.so
cp libgcc_s.so libgcc_s.so.1 "$out"
enter_gcc_library libatomic --disable-static
make
cp .libs/libatomic.so.1.* "$out"
enter_gcc_library libstdc++-v3 --disable-static --disable-libstdcxx-pch --disable-nls --enable-clocale=gnu
make
cp src/.libs/libstdc++.so.6.* "include/$triplet/bits/c++config.h" "$out"
enter_gcc_library libgomp --disable-static --disable-werror
make
cp .libs/libgomp.so.1.* "$out"
