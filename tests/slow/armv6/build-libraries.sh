#!/bin/bash
# Cross-builds CPython, Rust's standard library and the libraries of numpy, torch and torchvision for ARMv6
# hard-float, from the Debian 12 sources in $1/sources, against what build-runtime.sh has put into $1/out.
# Needs: autoconf autoconf-archive cargo cmake gfortran-arm-linux-gnueabihf ninja-build rustc
set -e -o pipefail
top=$1 triplet=arm-linux-gnueabihf
prefix=$top/prefix scripts=$(realpath "$(dirname "$0")")
mkdir -p "$top/bin" "$prefix"/{bin,include/bits,lib}
cp "$top/out/c++config.h" "$prefix/include/bits"
ln -sf "$top"/out/libstdc++.so.6.* "$prefix/lib/libstdc++.so"
for name in gcc g++ gfortran; do
  cat >"$top/bin/$triplet-$name" <<END
#!/bin/sh
exec /usr/bin/$triplet-$name -march=armv6+fp -mfpu=vfp -mfloat-abi=hard -marm -fPIC -B"$top/out/" \\
  -isystem "$prefix/include" -L"$prefix/lib" -Wl,-rpath-link="$prefix/lib:$top/out" "\$@"
END
  chmod +x "$top/bin/$triplet-$name"
done
export PATH=$top/bin:/usr/bin:$PATH CC=$triplet-gcc CXX=$triplet-g++ CFLAGS=-O2 CXXFLAGS=-O1
export MAKEFLAGS="-s -j${JOBS:-$(nproc)}" PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
cross=(--quiet --build="$(gcc -dumpmachine)" --host="$triplet")

run_autotools() {
  ./configure "${cross[@]}" --prefix="$prefix" --disable-static "$@"
  make install
}

run_cmake() {
  cmake -S . -B build -G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=armv6l -DCMAKE_SKIP_RPATH=ON \
    -DCMAKE_{INSTALL_PREFIX,FIND_ROOT_PATH}="$prefix" -DCMAKE_INSTALL_LIBDIR="$prefix/lib" \
    -DBUILD_SHARED_LIBS=ON "$@"
  cmake --build build --target install
}

build_bzip2() {
  make -f Makefile-libbz2_so CC="$CC"
  cp bzlib.h "$prefix/include"
  cp libbz2.so.1.0.? "$prefix/lib"
  ln -sf "$prefix"/lib/libbz2.so.1.0.? "$prefix/lib/libbz2.so"
}

build_zlib() {
  CHOST=$triplet ./configure --prefix="$prefix"
  make install
}

# One program with every module that its libraries allow, much as Debian's is.
build_python() {
  if [ ! -e Makefile ]; then
    autoconf
    MODULE_BUILDTYPE=static OPT="-O2 -DNDEBUG" ./configure "${cross[@]}" --prefix=/usr --disable-test-modules \
      --with-build-python=/usr/bin/python3 --enable-ipv6 ac_cv_{buggy_getaddrinfo,file__dev_ptc}=no ac_cv_file__dev_ptmx=yes
  fi
  {
    grep -v '^_crypt' Modules/Setup.stdlib
    echo '*static*'
    echo _ctypes _ctypes/{_ctypes,callbacks,callproc,stgdict,cfield}.c -lffi \
      -DHAVE_FFI_{PREP_CIF_VAR,PREP_CLOSURE_LOC,CLOSURE_ALLOC}
  } >Modules/Setup.local
  make Makefile
  make python
  cp python "$prefix/bin/python3.11"
}

# Debian's OpenBLAS takes LAPACK from this package. Concatenated, its 2,000 files compile much faster.
build_lapack() {
  mkdir -p objects && cd objects
  rm -f ../SRC/{?la_*,*rfsx,*svxx,xerbla*}.f  # These need XBLAS, or Fortran's I/O library.
  for letter in c d i l s z; do awk 1 ../SRC/"$letter"*.f >"all-$letter.f"; done
  fortran=("$triplet-gfortran" -c -O1 -w -frecursive -fallow-argument-mismatch)
  "${fortran[@]}" ../SRC/la_{constants.f90,xisnan.F90}
  printf '%s\0' all-*.f ../SRC/[cdisz]*.{F,f90} ../INSTALL/{[ds]lamch,[ds]roundup_lwork,ilaver}.f |
    xargs -0 -n1 -P"${JOBS:-$(nproc)}" "${fortran[@]}"
}

build_openblas() {
  sed -i "s/-mfpu=vfpv3-d16 -march=armv7-a//" Makefile.arm  # Debian has added these for ARMv6.
  env -u CFLAGS make TARGET=ARMV6 HOSTCC=gcc CC="$CC" NOFORTRAN=1 NO_LAPACKE=1 USE_THREAD=0 USE_LOCKING=1 COMMON_OPT=-O1 libs
  # OpenBLAS's own versions of LAPACK's routines come first.
  "$CC" -shared -o "$prefix/lib/libopenblas.so.0" -Wl,-soname=libopenblas.so.0,--allow-multiple-definition,-z,defs \
    -Wl,--whole-archive libopenblas.a -Wl,--no-whole-archive ../lapack/objects/*.o "$scripts/fortran_strings.c" -lm
}

build_rust() {
  [ -e "$top/empty" ] || cargo new --lib --vcs none "$top/empty"
  # Debian's signed source has updated and patched crates, so its own build drops these two records as well.
  echo "version = 3" >Cargo.lock
  debian/prune-checksums vendor/*/
  export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$PWD RUSTFLAGS=-Cembed-bitcode=yes
  cargo build --manifest-path "$top/empty/Cargo.toml" --release --offline --target arm-unknown-linux-gnueabihf \
    -Zbuild-std=std,panic_abort,panic_unwind,proc_macro \
    --config 'source.crates-io.replace-with="vendor"' --config "source.vendor.directory=\"$PWD/vendor\""
  mkdir -p "$prefix/rust"
  cp "$top"/empty/target/arm-*/release/deps/*.rlib "$prefix/rust"
  rm "$prefix"/rust/libempty*
}

# Runs a command in a source directory, unless an earlier run has finished it.
build() {
  [ ! -e "$top/sources/$1.done" ] || return 0
  (cd "$top/sources/$1"; "${@:2}")
  touch "$top/sources/$1.done"
}

build zlib build_zlib
build bzip2 build_bzip2
build xz-utils run_autotools --disable-{xz,xzdec,lzmadec,lzmainfo,scripts,doc,nls}
build libffi run_autotools --disable-docs --disable-multi-os-directory
build python3.11 build_python
build rustc build_rust
"$CC" -O2 "$scripts/rustc.c" -o "$prefix/bin/rustc"
build libjpeg-turbo run_cmake -DENABLE_STATIC=OFF -DWITH_SIMD=OFF -DWITH_TURBOJPEG=OFF
build libpng1.6 run_cmake -DPNG_STATIC=OFF -DPNG_TESTS=OFF -DPNG_EXECUTABLES=OFF -DPNG_ARM_NEON=off
build libwebp run_cmake -DWEBP_ENABLE_SIMD=OFF -DWEBP_BUILD_{ANIM_UTILS,CWEBP,DWEBP,EXTRAS,GIF2WEBP,IMG2WEBP,VWEBP,WEBPINFO}=OFF
build lapack build_lapack
build openblas build_openblas
build flatbuffers run_cmake -DFLATBUFFERS_BUILD_{FLATC,FLATHASH,TESTS}=OFF -DFLATBUFFERS_BUILD_SHAREDLIB=ON
build protobuf run_cmake -Dprotobuf_BUILD_{PROTOC_BINARIES,TESTS}=OFF -DCMAKE_SHARED_LINKER_FLAGS=-latomic
