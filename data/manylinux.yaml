# What a wheel may require of a system under each manylinux tag (PEP 600).

# A tag does not name a CPU, so the code has to run on the oldest of its architecture.
architectures:
  x86_64: {multiarch: x86_64-linux-gnu, llvm: x86-64}
  aarch64: {multiarch: aarch64-linux-gnu, llvm: generic}
  armv7l: {multiarch: arm-linux-gnueabihf, llvm: cortex-a8, llvm_features: [-neon, -d32, +vfp3d16]}

libraries: [ld-linux*, libc.so.6, libm.so.6, libmvec.so.1,
            libdl.so.2, librt.so.1, libpthread.so.0, libutil.so.1, libanl.so.1,
            libnsl.so.1, libresolv.so.2, libgcc_s.so.1, libstdc++.so.6, libatomic.so.1, libz.so.1, libexpat.so.1,
            libX11.so.6, libXext.so.6, libXrender.so.1, libICE.so.6, libSM.so.6, libGL.so.1,
            libglib-2.0.so.0, libgobject-2.0.so.0, libgthread-2.0.so.0]

# Some systems' copies of those libraries do not export these.
forbidden_symbols: [_dist_code, _length_code, _tr_*, deflate_copyright, inflate_copyright, inflate_fast,
                    inflate_table, gzflags, uncompress2, z_errmsg, zcalloc, zcfree]

# The newest symbol version of each family, oldest policy first. The tag takes its number from GLIBC.
policies:
  - {GLIBC: "2.17", GLIBCXX: 3.4.19, CXXABI: 1.3.7, GCC: 4.8.0, ZLIB: 1.2.5.2}
  - {GLIBC: "2.24", GLIBCXX: 3.4.22, CXXABI: 1.3.10, GCC: 4.8.0, ZLIB: 1.2.5.2, LIBATOMIC: "1.2"}
  - {GLIBC: "2.26", GLIBCXX: 3.4.22, CXXABI: 1.3.10, GCC: 4.8.0, ZLIB: 1.2.5.2, LIBATOMIC: "1.2"}
  - {GLIBC: "2.27", GLIBCXX: 3.4.24, CXXABI: 1.3.11, GCC: 7.0.0, ZLIB: 1.2.9, LIBATOMIC: "1.2"}
  - {GLIBC: "2.28", GLIBCXX: 3.4.24, CXXABI: 1.3.11, GCC: 7.0.0, ZLIB: 1.2.9, LIBATOMIC: "1.2"}
  - {GLIBC: "2.31", GLIBCXX: 3.4.28, CXXABI: 1.3.12, GCC: 7.0.0, ZLIB: 1.2.9, LIBATOMIC: "1.2"}
  - {GLIBC: "2.34", GLIBCXX: 3.4.29, CXXABI: 1.3.13, GCC: 7.0.0, ZLIB: 1.2.9, LIBATOMIC: "1.2"}
  - {GLIBC: "2.35", GLIBCXX: 3.4.30, CXXABI: 1.3.13, GCC: 12.0.0, ZLIB: 1.2.9, LIBATOMIC: "1.2"}
  - {GLIBC: "2.36", GLIBCXX: 3.4.30, CXXABI: 1.3.13, GCC: 12.0.0, ZLIB: 1.2.9, LIBATOMIC: "1.2"}
  - {GLIBC: "2.37", GLIBCXX: 3.4.30, CXXABI: 1.3.13, GCC: 12.0.0, ZLIB: 1.2.12, LIBATOMIC: "1.2"}
  - {GLIBC: "2.38", GLIBCXX: 3.4.30, CXXABI: 1.3.13, GCC: 12.0.0, ZLIB: 1.2.12, LIBATOMIC: "1.2"}
  - {GLIBC: "2.39", GLIBCXX: 3.4.33, CXXABI: 1.3.15, GCC: 14.0.0, ZLIB: 1.2.12, LIBATOMIC: "1.2"}
  - {GLIBC: "2.40", GLIBCXX: 3.4.33, CXXABI: 1.3.15, GCC: 14.0.0, ZLIB: 1.2.12, LIBATOMIC: "1.2"}
  - {GLIBC: "2.41", GLIBCXX: 3.4.33, CXXABI: 1.3.15, GCC: 14.0.0, ZLIB: 1.2.12, LIBATOMIC: "1.2"}

# The first policy that allows a version outside those sequences, or one of the libraries.
first_policies:
  CXXABI_ARM_1.3.3: "2.17"
  CXXABI_FLOAT128: "2.24"
  CXXABI_TM_1: "2.17"
  GLIBC_ABI_DT_RELR: "2.36"
  libmvec.so.1: "2.24"

# Older names of tags, with their glibc.
aliases: {manylinux1: "2.5", manylinux2010: "2.12", manylinux2014: "2.17"}
