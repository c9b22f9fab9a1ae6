# What the audit knows of instruction sets and libraries. docs/audit.md says how it is used.

# A process can load only one copy of each of these.
single_copy: [libgomp]

# Wildcards on a function's name, mangled or not, and on the name of its source file.
guarded:
  # These run only where the CPU has what they use.
  always:
    - __aarch64_cas*                # outline atomics
    - __aarch64_swp*
    - __aarch64_ld*
    - __gnu_Unwind_Save_*           # libgcc's unwinder saves the registers that a frame has used
    - __gnu_Unwind_Restore_*
    - unwind-dw2.c
    - __arm_za_disable
    - __arm_tpidr2_*
    - __libgcc_arm_*
    - Sleef_*                       # one function for each extension; the caller chooses
  # The usual names of kernels that are chosen at run time. They count only in a file that reads the CPU's
  # features.
  dispatched:
    - "*AVX*"
    - "*avx*"
    - "*Avx*"
    - "*[_.]FMA[34]*"
    - "*[_.]fma[34]*"
    - "*_SSE[34]*"
    - "*_SSSE3*"
    - "*_sse[34]*"
    - "*_ssse3*"
    - "*_X86_V[234]*"
    - "*_ASIMD[DFH]*"
    - "*_NEON*"
    - "*_neon*"
    - "*_SVE*"
    - "*SVE256*"
    - "*_sve*"
    - "*.dispatch.c*"               # NumPy
    - __svml_*
    - "*_ukernel_*"                 # XNNPACK, QNNPACK
    - kai_*                         # KleidiAI
    - "*fbgemm::*"
    - "*dnnl*impl*cpu*"             # oneDNN
    - "*_A64FX"                     # OpenBLAS
    - setparam_*
    - "*_ARMV[89]S[VM]E"
    - "*_NEOVERSE*"
    - "*_THUNDERX*"
    - "*_PRESCOTT"
    - "*_CORE2"
    - "*_PENRYN"
    - "*_DUNNINGTON"
    - "*_ATOM"
    - "*_NANO"
    - "*_NEHALEM"
    - "*_SANDYBRIDGE"
    - "*_HASWELL"
    - "*_SKYLAKEX"
    - "*_COOPERLAKE"
    - "*_SAPPHIRERAPIDS"
    - "*_OPTERON*"
    - "*_BARCELONA"
    - "*_BOBCAT"
    - "*_BULLDOZER"
    - "*_PILEDRIVER"
    - "*_STEAMROLLER"
    - "*_EXCAVATOR"
    - "*_ZEN"

# How code reads the CPU's features, besides cpuid, ARM's ID registers and getauxval(AT_HWCAP).
cpu_queries:
  functions: [cpuinfo_initialize]
  variables: [cpuinfo_isa, __cpu_model, __cpu_features2, __aarch64_cpu_features]
  # A file has to contain all strings of one entry. /proc/cpuinfo alone may serve to count cores.
  strings:
    - [/proc/self/auxv]
    - [/proc/cpuinfo, Features]
    - [/proc/cpuinfo, CPU part]
    - [/proc/cpuinfo, CPU architecture]

# The bits of AT_HWCAP, lowest first, by their names in /proc/cpuinfo.
hwcap:
  arm: [swp, half, thumb, 26bit, fastmult, fpa, vfp, edsp, java, iwmmxt, crunch, thumbee, neon, vfpv3, vfpv3d16, tls,
        vfpv4, idiva, idivt, vfpd32, lpae, evtstrm]
  aarch64: [fp, asimd, evtstrm, aes, pmull, sha1, sha2, crc32, atomics, fphp, asimdhp, cpuid, asimdrdm, jscvt, fcma,
            lrcpc, dcpop, sha3, sm3, sm4, asimddp, sha512, sve, asimdfhm, dit, uscat, ilrcpc, flagm, ssbs, sb, paca,
            pacg]

# The GPUs that run the code of each of LLVM's generic targets.
generic_gpus:
  gfx9-generic: ["gfx90[02469c]"]
  gfx9-4-generic: ["gfx94[012]", gfx950]
  gfx10-1-generic: ["gfx101[0-3]"]
  gfx10-3-generic: ["gfx103[0-6]"]
  gfx11-generic: ["gfx110[0-3]", "gfx115[0-3]"]
  gfx12-generic: ["gfx120[01]"]

# Debian's packages of never-bundled libraries, where the name does not follow from the soname.
library_packages:
  libGLESv1_CM.so.1: libgles1
  libGLESv2.so.2: libgles2
  libglapi.so.0: libglapi-mesa
  libOpenCL.so.1: ocl-icd-libopencl1
  "libg[ilmot]*-2.0.so.0": libglib2.0-0
  libgstreamer-1.0.so.0: libgstreamer1.0-0
  libpulse-simple.so.0: libpulse0
  libjack.so.0: libjack-jackd2-0
  "libv4l[12].so.0": libv4l-0

# An ARM instruction that the CPU's decoder refuses belongs to the first entry that makes it decode, where
# each entry adds its `features` to those above it. The names have to exist in every LLVM from 14 on.
# `attribute` is the ARM build attribute, and its least value, in a file that was compiled for the extension.
extensions:
  arm:
    - {name: Thumb-2 (ARMv6T2 and ARMv7), features: [v6t2], attribute: [6, 8]}
    - {name: ARMv7, features: [v7, db], attribute: [6, 10]}
    - {name: VFPv3, features: [vfp3d16], attribute: [10, 3]}
    - {name: VFPv3 with 32 registers, features: [vfp3], attribute: [10, 3]}
    - {name: NEON, features: [neon], attribute: [12, 1]}
    - {name: half-precision conversion, features: [fp16], attribute: [10, 3]}
    - {name: VFPv4, features: [vfp4], attribute: [10, 5]}
    - {name: integer division, features: [hwdiv, hwdiv-arm], attribute: [44, 2]}
    - {name: ARMv7 multiprocessing, features: [mp], attribute: [42, 1]}
    - {name: ARMv8, features: [v8, fp-armv8], attribute: [6, 14]}
    - {name: CRC32, features: [crc], attribute: [6, 14]}
    - {name: cryptography, features: [crypto], attribute: [6, 14]}
    - {name: ARMv8.1, features: [v8.1a], attribute: [6, 14]}
    - {name: half-precision arithmetic, features: [fullfp16, fp16fml], attribute: [6, 14]}
    - {name: dot product, features: [dotprod], attribute: [6, 14]}
    - {name: ARMv8.6, features: [v8.6a, bf16, i8mm], attribute: [6, 14]}
  aarch64:
    - {name: CRC32, features: [crc]}
    - {name: cryptography, features: [aes, sha2]}
    - {name: LSE atomics, features: [lse]}
    - {name: ARMv8.1, features: [rdm, lor]}
    - {name: half-precision arithmetic, features: [fullfp16, fp16fml]}
    - {name: dot product, features: [dotprod]}
    - {name: RCpc loads, features: [rcpc, rcpc-immo]}
    - {name: SHA-3 and SM4, features: [sha3, sm4]}
    - {name: ARMv8.3, features: [pauth, jsconv, complxnum]}
    - {name: SVE, features: [sve]}
    - {name: bfloat16, features: [bf16]}
    - {name: matrix multiplication, features: [i8mm, f32mm, f64mm]}
    - {name: SVE2, features: [sve2, sve2-aes, sve2-bitperm, sve2-sha3, sve2-sm4]}
    - {name: ARMv8.4 or later, features: [flagm, altnzcv, fptoint, sb, mte, ls64, wfxt, hbc, mops]}
    - {name: SME, features: [sme]}
  # LLVM decodes every x86 instruction for every CPU, so these match its assembly text, and the first match counts.
  # A CPU has an entry if its model matches `models`, or its llvm_features add the entry's feature.
  x86_64:
    - {name: AVX-512, features: [avx512f], models: x86-64-v4, instructions: ["{evex}*", k*]}
    - {name: AMX, features: [amx-tile], instructions: [tile*, tdp*, "*tilecfg*"]}
    - {name: AVX-VNNI, features: [avxvnni], instructions: ["*vpdp*"]}
    - {name: AES-NI, features: [aes], instructions: [aes*, vaes*]}
    - {name: carry-less multiplication, features: [pclmul], instructions: [pclmul*, vpclmul*]}
    - {name: SHA, features: [sha], instructions: [sha1*, sha256*]}
    - {name: GFNI, features: [gfni], instructions: [gf2p8*, vgf2p8*]}
    - {name: ADX, features: [adx], instructions: ["ad[co]x*"]}
    - {name: RDRAND, features: [rdrnd], instructions: [rdrand*, rdseed*]}
    - {name: SSE4a, features: [sse4a], instructions: [extrq*, insertq*, "movnts[sd]*"]}
    - {name: FMA, features: [fma], models: "x86-64-v[34]", instructions: ["vf*[123][ps][sd] *"]}
    - {name: FMA4, features: [fma4], instructions: [vfm*, vfnm*]}
    - name: AVX2
      features: [avx2]
      models: x86-64-v[34]
      instructions: [vp*%ymm*, vpbroadcast*, v*gather*, v*i128 *, "vps[lr][al]v*", vpblendd *, vpmaskmov*]
    - {name: AVX, features: [avx], models: "x86-64-v[34]", instructions: [v*mm*, vzero*, v*mxcsr *, vcvt*]}
    - name: BMI
      features: [bmi2]
      models: x86-64-v[34]
      instructions: ["andn[lq] *", bextr*, "bls[imr]*", bzhi*, mulx*, pdep*, "pext[lq] *", rorx*, "s[ah][lr]x*"]
    - {name: LZCNT, features: [lzcnt], models: "x86-64-v[34]", instructions: [lzcnt*]}
    - {name: MOVBE, features: [movbe], models: "x86-64-v[34]", instructions: [movbe*]}
    - {name: POPCNT, features: [popcnt], models: "x86-64-v[234]", instructions: [popcnt*]}
    - {name: CMPXCHG16B, features: [cx16], models: "x86-64-v[234]", instructions: ["*cmpxchg16b*"]}
    - name: SSE4
      features: [sse4.2]
      models: x86-64-v[234]
      instructions: [blend*, pblend*, crc32*, dpp*, extractps*, insertps*, movntdqa*, mpsadbw*, packusdw*,
                     pcmpeqq*, pcmpgtq*, "pcmp?str*", "pextr[bdq] *", "pinsr[bdq] *", phminposuw*, "pm??s[bd] *",
                     "pm??u[wd] *", "pmov[sz]x*", pmuldq*, pmulld*, ptest*, round*]
    - name: SSSE3
      features: [ssse3]
      models: x86-64-v[234]
      instructions: [pabs*, palignr*, phadd*, phsub*, pmaddubsw*, pmulhrsw*, pshufb*, psign*]
    - name: SSE3
      features: [sse3]
      models: x86-64-v[234]
      instructions: [addsubp*, haddp*, hsubp*, lddqu*, movddup*, "movs[hl]dup*", fisttp*]
