# Failures that t4p recognizes in a step's output. The first entry with one of its `patterns` in a line that is not
# part of a warning explains the failure. `arch` and `step_kinds` limit where an entry applies. With `fewer_jobs`,
# the step runs again with half the jobs. With `header_may_exist`, t4p first looks for the header in the root.

- patterns: [Killed signal terminated program, "internal compiler error: Killed", "terminated with signal 9", "unable to execute command: Killed"]
  cause: the kernel killed a compiler for lack of memory
  hint: free some memory or add swap; set `memory_per_job` in the recipe so that fewer jobs start
  fewer_jobs: true

- patterns: [No space left on device, Disk quota exceeded]
  cause: the disk is full
  hint: make room, as `t4p clean` can, or point T4P_HOME at a larger disk; finished steps are kept

- patterns: [memory exhausted, "out of memory allocating"]
  arch: [armv6l, armv7l]
  cause: a 32-bit compiler or linker ran out of address space, which swap cannot help
  hint: build with --accel on, whose native tools are 64-bit programs, or drop -g

- patterns: ["undefined reference to `__atomic_", "undefined symbol: __atomic_"]
  cause: on this CPU, wide atomic operations are calls into libatomic
  hint: "link with -latomic after the objects, as with `LDFLAGS: -Wl,--no-as-needed -latomic -Wl,--as-needed`"

- patterns: [Thumb-1 hard-float VFP ABI, "Thumb-1 'hard-float' VFP ABI", "Thumb-1 ‘hard-float’ VFP ABI"]
  cause: ARMv6 was asked of a compiler that defaults to Thumb
  hint: add -marm to the profile's `cflags`

- patterns: [selected processor does not support]
  cause: the source holds instructions that this CPU or assembler lacks, as XNNPACK's kernels do
  hint: turn that component off in the recipe's `env` for this `arch`

- patterns: ["unrecognized command-line option '-mavx", "unrecognized command-line option ‘-mavx",
             "unrecognized command-line option '-msse", "unrecognized command-line option ‘-msse",
             "option ‘-mssse3’", "option ‘-mfma", "option ‘-mf16c’", "option ‘-mbmi", "option ‘-mpopcnt’", "option ‘-maes’",
             "option ‘-mpclmul’", "option ‘-mmmx’", "option ‘-m64’", "option ‘-m32’", "option '-m64'", "option '-m32'",
             "option ‘-mfpmath=", "option ‘-masm=", "option ‘-mcx16’", "option ‘-mlzcnt’", "option ‘-msha’",
             "target: x86-64", "target: haswell", "target: core2", "target: nocona", "target: skylake",
             "value ‘x86-64", "value ‘haswell’", "value ‘core2’", "value ‘nocona’", "value ‘skylake"]
  arch: [armv6l, armv7l, aarch64]
  cause: the project passes a compiler flag that exists only on x86
  hint: turn its x86 optimizations off with the project's own option in the recipe's `env`, or remove the flag with a patch

- patterns: ["mmintrin.h: No such file", "x86intrin.h: No such file", "cpuid.h: No such file", "avxintrin.h: No such file",
             "sys/io.h: No such file", "unknown type name ‘__m128", "unknown type name ‘__m256", "unknown register name ‘%e",
             "unknown register name ‘%r", "unknown register name ‘e", "impossible constraint in ‘asm’", "`rdtsc'", "`cpuid'"]
  arch: [armv6l, armv7l, aarch64]
  cause: the source uses headers or instructions that exist only on x86; no package for this board has them
  hint: select the project's portable code with its own option in the recipe's `env`, or port the intrinsics with libsimde-dev

- patterns: [file format not recognized, file in wrong format, Relocations in generic ELF, "skipping incompatible",
             is different than the directory, does not match the source, "wrong ELF class"]
  step_kinds: [run]
  cause: the source directory holds objects, libraries or a CMake cache from a build on another machine
  hint: delete them (`make clean`, or remove the build directory), or list them in .gitignore, which t4p follows

- patterns: ["[-Wincompatible-pointer-types]", "[-Wimplicit-function-declaration]", "[-Wint-conversion]", "[-Wimplicit-int]",
             "[-Wreturn-mismatch]", "[-Wdeclaration-missing-parameter-type]"]
  cause: GCC 14 and later reject this C code, which earlier versions only warned of
  hint: "fix the code with a patch, or add `CFLAGS: -O2 -DNDEBUG -fpermissive` to the recipe's `env`"

- patterns: ["[-Werror="]
  cause: the project turns warnings into errors, and this compiler or this architecture gives a new one
  hint: "add `-O2 -DNDEBUG -Wno-error=NAME`, for the warning named in brackets, to CFLAGS and CXXFLAGS in the recipe's `env`"

- patterns: ["did you forget to ‘#include", "this is probably fixable by adding ‘#include"]
  cause: "the source lacks an #include that older standard library headers supplied indirectly"
  hint: "add it with a patch, or with `-O2 -DNDEBUG -include HEADER` in CXXFLAGS in the recipe's `env`"

- patterns: ["ISO C++17 does not allow"]
  cause: GCC 11 and later compile C++17 by default, and this code is older
  hint: "add `CXXFLAGS: -O2 -DNDEBUG -std=gnu++14` to the recipe's `env`"

- patterns: ["multiple definition of"]
  cause: a symbol is defined twice; GCC 10 and later no longer merge C variables that a header defines
  hint: "for such a variable, add `CFLAGS: -O2 -DNDEBUG -fcommon` to the recipe's `env`"

- patterns: ["‘__int128’ is not supported", "expected expression before ‘__int128’", "‘__uint128_t’", "‘__int128_t’"]
  arch: [armv6l, armv7l]
  cause: the source uses 128-bit integers, which 32-bit ARM lacks
  hint: select the project's 32-bit code with its own option, or build for a 64-bit profile

- patterns: [Reversed (or previously applied) patch detected, which already exists!]
  step_kinds: [patch]
  cause: the source has this change already
  hint: remove the patch, or skip it with `unless` or `when`

- patterns: ["can't find file to patch", No file to patch]
  step_kinds: [patch]
  cause: the patch names a file that is not there
  hint: check its `strip` and `directory`

- patterns: [different line endings]
  step_kinds: [patch]
  cause: the patch and the file have different line endings
  hint: save both with LF, or both with CRLF

- patterns: [Only garbage was found, malformed patch]
  step_kinds: [patch]
  cause: the file is not a valid patch
  hint: write it with `diff -u` or `git diff`, in UTF-8

- patterns: [" FAILED at "]
  step_kinds: [patch]
  cause: the lines that the patch expects are not in this version of the source
  hint: update the patch; where it is not needed, skip it with `unless` or `when`

- patterns: [Compatibility with CMake < 3.5 has been removed]
  cause: CMake 4 refuses a project that asks for a version below 3.5
  hint: "add `CMAKE_POLICY_VERSION_MINIMUM: 3.5` to the recipe's `env`"

- patterns: [Could not find any of CMakeLists.txt, Did you run 'git submodule, git submodule update --init, does not contain a CMakeLists.txt]
  cause: a submodule is missing; archives of a tag hold none
  hint: use a `git` source, which fetches submodules, or add the missing one as a further source with `into`

- patterns: [SHA1 is not considered secure]
  cause: this copy of the archive's key is self-signed with SHA-1, which apt refuses
  hint: point the profile's `key` at a re-signed copy of the same key; t4p never skips the check

- patterns: [but they are not correct for this package, "didn't help, wrong key", ".rpm is not installed", ".rpm is not signed", is unknown trust,
          missing required signature, "(PGP signature)", required key missing from keyring, ".sig' from"]
  cause: a package is not signed by a key that the profile trusts
  hint: give its repository the right `key`; t4p never skips the check

- patterns: [manifest unknown, name unknown, requested access to the resource is denied]
  cause: the registry does not have this image, or does not show it without a login
  hint: check the profile's `image`; t4p uses the logins of `skopeo login` and `docker login`

- patterns: [certificate signed by unknown authority, CERTIFICATE_VERIFY_FAILED, PKIX path building failed]
  cause: the server's certificate is not from an authority that this host trusts
  hint: for a private authority, name its certificate in SSL_CERT_FILE

- patterns: [DO NOT MATCH THE HASHES]
  cause: a wheel from pip's index does not have the hash that the recipe pins
  hint: a hash belongs to one file; add a --hash for the wheel of each platform and Python

- patterns: [NO_PUBKEY, signed by unknown key, Missing key, is not signed, signatures were invalid, "signatures couldn't be verified"]
  cause: the archive is not signed by the key that the profile pins
  hint: check the mirror, and the profile's `key` and `fingerprints`; t4p never skips the check

# After the signature errors, which may follow it in the same log.
- patterns: [does not have a Release file]
  cause: the mirror does not have this release; the last lines name its URL
  hint: name one that has it, with --set mirror=URL or in the profile; for an entry of `repositories`, check its `url` and `suite`

- patterns: [Unsupported system page size]
  cause: jemalloc was configured for smaller pages than the board's
  hint: "for a Rust project add JEMALLOC_SYS_WITH_LG_PAGE: 16 to `env`; otherwise configure it --with-lg-page=16"

- patterns: ["404  Not Found"]
  cause: the mirror no longer has a file that the stored index names
  hint: run again with --refresh

- patterns: [Temporary failure resolving, Temporary failure in name resolution, Could not resolve, Network is unreachable]
  cause: the network cannot be reached; a recipe's steps have none by default
  hint: "for a step, add what it downloads to the recipe's `source`, or give it `network: true`"

- patterns: [no matching package named, failed to select a version for the requirement]
  step_kinds: [run]
  cause: a crate is missing, and a step has no network to fetch it
  hint: the note and the log of the recipe's `crates` step say which Cargo.lock files it took

- patterns: [requires rustc, is not supported by the following package, "feature `edition20", "lock file version"]
  cause: the project or one of its crates needs a newer Rust than this build has
  hint: name an official release under the recipe's `rust`

- patterns: [ "can't find Rust compiler", "Cargo, the Rust package manager, is not installed"]
  cause: the project needs Rust
  hint: add cargo to `packages.build`, or name an official release under the recipe's `rust`

- patterns: [has no installation candidate, Unable to locate package]
  cause: this release has no such package; it may have been renamed
  hint: "name the right package for this release, in an override with `when: {suite: ...}`"

- patterns: [externally-managed-environment]
  cause: pip refuses to change the system's Python
  hint: name the dependency in `packages` or `needs`, or install into a virtual environment

- patterns: [is not a supported wheel on this platform]
  cause: the wheel's tags name another Python or another architecture
  hint: build it with this profile; `t4p audit` says which tag is wrong

- patterns: [No matching distribution found for]
  step_kinds: [pip]
  cause: pip's index has no wheel of this requirement for the board's architecture and Python
  hint: check its name and version; if it has only a source archive, write a recipe (`t4p new recipe --from-pypi NAME`) and list it in `needs`

- patterns: [conflicting dependencies]
  step_kinds: [pip]
  cause: the requirements contradict each other
  hint: relax a version bound in `packages.pip` or `packages.pip_run`

- patterns: [No matching distribution found for, conflicting dependencies]
  cause: a requirement is met neither by a wheel nor by a package of a fitting version
  hint: add a recipe for it to `needs`, or name it in `packages.run` or `packages.pip_run`; pip takes only wheels

- patterns: [numpy.dtype size changed, _ARRAY_API not found, compiled using NumPy 1.x]
  cause: the extension was built against NumPy 1 and runs with NumPy 2
  hint: build it against the NumPy that it runs with, by adding numpy to `needs`

- patterns: ["torchvision::nms does not exist"]
  cause: torch and torchvision are not a pair
  hint: build both in one run, so that torchvision is compiled against this torch

- patterns: [No module named 'torch._C']
  cause: the extension's suffix is for another Python or ABI, or the import ran in the source tree
  hint: "`t4p audit` checks the suffix; import from any other directory"

- patterns: [compiled without NumPy support, not compiled with libjpeg support, not compiled with libPNG support, decoder jpeg not available]
  cause: the build dropped a feature because a library was missing at configure time
  hint: add that library's -dev package to `packages.build`

- patterns: [cannot open shared object file]
  cause: a library that the build had is not on the board
  hint: let t4p bundle it, or name its package in `packages.run`

- patterns: ["version `GLIBC", "version `CXXABI"]
  cause: the wheel was built on a newer release than the board's
  hint: build it with this profile

- patterns: [cannot allocate memory in static TLS block]
  cause: two copies of a library with thread-local storage, often libgomp, are loaded
  hint: list it in `never_bundle`

- patterns: [cannot enable executable stack]
  cause: a library asks for an executable stack, which glibc 2.41 refuses
  hint: link it with -Wl,-z,noexecstack

- patterns: [invalid device function]
  cause: the binary holds no code for this GPU
  hint: add the GPU's gfx target to the build's list

- patterns: [uncaught target signal 4, Illegal instruction]
  arch: [armv6l]
  cause: a program holds instructions that the profile's CPU lacks
  hint: check the profile's `cpu`, `cflags` and `system`; Debian's armhf is ARMv7, and does not run on ARMv6

- patterns: [uncaught target signal 4, Illegal instruction]
  cause: a program holds instructions that the profile's CPU lacks
  hint: check the profile's `cpu` and `cflags`, and any -march or -mcpu that the project adds

- patterns: [uncaught target signal 11]
  cause: an emulated program crashed; where that is a compiler or ldconfig, the fault is usually qemu's
  hint: build with --accel on, or install a newer qemu-user-static

- patterns: [Exec format error]
  cause: a program is for neither the board's architecture nor the host's, or binfmt has no handler for it
  hint: build that program from source; before Linux 6.7, install qemu-user-static

- patterns: [Value too large for defined data type]
  cause: a static 32-bit program without large-file support read a directory under qemu
  hint: compile it with -D_FILE_OFFSET_BITS=64

- patterns: [ModuleNotFoundError]
  cause: a Python module is not installed, and t4p's steps download nothing
  hint: add its package to `packages.build` or `packages.run`, or its recipe to `needs`; in a wheelhouse, add a build requirement to an amendment's `packages.pip`

- patterns: [".h: No such file or directory", ".hpp: No such file or directory"]
  header_may_exist: true
  cause: a header is missing
  hint: add its -dev package to `packages.build`

- patterns: [Raspberry Pi, RaspberryPi, raspberry pi, /proc/cpuinfo, /proc/device-tree, /sys/firmware/devicetree]
  step_kinds: [run, test]
  cause: the project probably looks for a particular board, in /proc/cpuinfo or the device tree
  hint: describe the board under `target.board` in the profile, or set the project's own override in the recipe's `env`

- patterns: [/dev/gpiomem, /dev/mem, /dev/gpiochip, /dev/i2c-, /dev/spidev, /dev/vchiq]
  step_kinds: [run, test]
  cause: the project opens one of the board's devices, which the emulated board lacks
  hint: give the recipe a `test` that needs no hardware, and test on the board with `t4p test --on HOST`
