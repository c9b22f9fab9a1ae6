# CPU properties, by arch (what uname -m prints).
#   qemu           the model for qemu's -cpu; where qemu 7.2 lacks the CPU, the nearest
#   llvm           the model that the audit decodes with, as LLVM 14 names it
#   llvm_features  what common boards have beyond that model, or lack
#   native         what -march=native and -mcpu=native stand for
#   cpuinfo        one processor's lines in /proc/cpuinfo; "\t" is the kernel's tab

armv6l:
  bits: 32
  architecture: armhf
  qemu: arm
  cpus:
    arm1176:
      qemu: arm1176
      llvm: arm1176jzf-s
      native: [-mcpu=arm1176jzf-s, -mfpu=vfp]
      cpuinfo: "\
        model name\t: ARMv6-compatible processor rev 7 (v6l)\n\
        BogoMIPS\t: 697.95\n\
        Features\t: half thumb fastmult vfp edsp java tls\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 7\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xb76\n\
        CPU revision\t: 7\n"

armv7l:
  bits: 32
  architecture: armhf
  qemu: arm
  cpus:
    cortex-a7:
      qemu: cortex-a7
      llvm: cortex-a7
      llvm_features: [+neon]
      native: [-mcpu=cortex-a7, -mfpu=neon-vfpv4]
      cpuinfo: "\
        model name\t: ARMv7 Processor rev 5 (v7l)\n\
        BogoMIPS\t: 38.40\n\
        Features\t: half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt vfpd32 lpae evtstrm\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 7\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xc07\n\
        CPU revision\t: 5\n"
    cortex-a8:
      qemu: cortex-a8
      llvm: cortex-a8
      llvm_features: [+neon]
      native: [-mcpu=cortex-a8, -mfpu=neon]
      cpuinfo: "\
        model name\t: ARMv7 Processor rev 2 (v7l)\n\
        BogoMIPS\t: 995.32\n\
        Features\t: half thumb fastmult vfp edsp thumbee neon vfpv3 tls vfpd32\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 7\n\
        CPU variant\t: 0x3\n\
        CPU part\t: 0xc08\n\
        CPU revision\t: 2\n"
    cortex-a9:
      qemu: cortex-a9
      llvm: cortex-a9
      llvm_features: [+neon]
      native: [-mcpu=cortex-a9, -mfpu=neon-fp16]
      cpuinfo: "\
        model name\t: ARMv7 Processor rev 10 (v7l)\n\
        BogoMIPS\t: 6.00\n\
        Features\t: half thumb fastmult vfp edsp thumbee neon vfpv3 tls vfpd32\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 7\n\
        CPU variant\t: 0x2\n\
        CPU part\t: 0xc09\n\
        CPU revision\t: 10\n"
    cortex-a15:
      qemu: cortex-a15
      llvm: cortex-a15
      llvm_features: [+neon]
      native: [-mcpu=cortex-a15, -mfpu=neon-vfpv4]
      cpuinfo: "\
        model name\t: ARMv7 Processor rev 3 (v7l)\n\
        BogoMIPS\t: 38.40\n\
        Features\t: half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt vfpd32 lpae evtstrm\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 7\n\
        CPU variant\t: 0x2\n\
        CPU part\t: 0xc0f\n\
        CPU revision\t: 3\n"
    cortex-a17:
      qemu: cortex-a15
      llvm: cortex-a17
      llvm_features: [+neon]
      native: [-mcpu=cortex-a17, -mfpu=neon-vfpv4]
      cpuinfo: "\
        model name\t: ARMv7 Processor rev 1 (v7l)\n\
        BogoMIPS\t: 48.00\n\
        Features\t: half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt vfpd32 lpae evtstrm\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 7\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xc0d\n\
        CPU revision\t: 1\n"
    # qemu-arm has no ARMv8 core, so `native` and `cpuinfo` (no crc32) promise only what the emulation runs.
    cortex-a53:
      qemu: cortex-a7
      llvm: cortex-a53
      llvm_features: [-crypto, -aes, -sha2]
      native: [-mcpu=cortex-a7, -mfpu=neon-vfpv4]
      cpuinfo: "\
        model name\t: ARMv7 Processor rev 4 (v7l)\n\
        BogoMIPS\t: 38.40\n\
        Features\t: half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt vfpd32 lpae evtstrm\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 7\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xd03\n\
        CPU revision\t: 4\n"
    cortex-a72:
      qemu: cortex-a15
      llvm: cortex-a72
      llvm_features: [-crypto, -aes, -sha2]
      native: [-mcpu=cortex-a15, -mfpu=neon-vfpv4]
      cpuinfo: "\
        model name\t: ARMv7 Processor rev 3 (v7l)\n\
        BogoMIPS\t: 108.00\n\
        Features\t: half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt vfpd32 lpae evtstrm\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 7\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xd08\n\
        CPU revision\t: 3\n"

aarch64:
  bits: 64
  architecture: arm64
  qemu: aarch64
  cpus:
    cortex-a35:
      qemu: cortex-a35
      llvm: cortex-a35
      native: [-mcpu=cortex-a35]
      cpuinfo: "\
        BogoMIPS\t: 48.00\n\
        Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 cpuid\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xd04\n\
        CPU revision\t: 2\n"
    # The cryptographic extension is optional, and some boards with this core or the A72 lack it.
    cortex-a53:
      qemu: cortex-a53
      llvm: cortex-a53
      llvm_features: [-crypto, -aes, -sha2]
      native: [-mcpu=cortex-a53]
      cpuinfo: "\
        BogoMIPS\t: 38.40\n\
        Features\t: fp asimd evtstrm crc32 cpuid\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xd03\n\
        CPU revision\t: 4\n"
    cortex-a55:
      qemu: cortex-a76
      llvm: cortex-a55
      native: [-mcpu=cortex-a55]
      cpuinfo: "\
        BogoMIPS\t: 48.00\n\
        Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc \
        dcpop asimddp\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x2\n\
        CPU part\t: 0xd05\n\
        CPU revision\t: 0\n"
    cortex-a57:
      qemu: cortex-a57
      llvm: cortex-a57
      native: [-mcpu=cortex-a57]
      cpuinfo: "\
        BogoMIPS\t: 38.40\n\
        Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 cpuid\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x1\n\
        CPU part\t: 0xd07\n\
        CPU revision\t: 1\n"
    cortex-a72:
      qemu: cortex-a72
      llvm: cortex-a72
      llvm_features: [-crypto, -aes, -sha2]
      native: [-mcpu=cortex-a72]
      cpuinfo: "\
        BogoMIPS\t: 108.00\n\
        Features\t: fp asimd evtstrm crc32 cpuid\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xd08\n\
        CPU revision\t: 3\n"
    cortex-a73:
      qemu: cortex-a72
      llvm: cortex-a73
      native: [-mcpu=cortex-a73]
      cpuinfo: "\
        BogoMIPS\t: 48.00\n\
        Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 cpuid\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xd09\n\
        CPU revision\t: 2\n"
    cortex-a75:
      qemu: cortex-a76
      llvm: cortex-a75
      native: [-mcpu=cortex-a75]
      cpuinfo: "\
        BogoMIPS\t: 48.00\n\
        Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc \
        dcpop asimddp\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x3\n\
        CPU part\t: 0xd0a\n\
        CPU revision\t: 1\n"
    cortex-a76:
      qemu: cortex-a76
      llvm: cortex-a76
      native: [-mcpu=cortex-a76]
      cpuinfo: "\
        BogoMIPS\t: 108.00\n\
        Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc \
        dcpop asimddp\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x4\n\
        CPU part\t: 0xd0b\n\
        CPU revision\t: 1\n"
    neoverse-n1:
      qemu: neoverse-n1
      llvm: neoverse-n1
      native: [-mcpu=neoverse-n1]
      cpuinfo: "\
        BogoMIPS\t: 50.00\n\
        Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc \
        dcpop asimddp ssbs\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x3\n\
        CPU part\t: 0xd0c\n\
        CPU revision\t: 1\n"
    # qemu's max has more than the V1 and the N2 do: only the audit holds a wheel to them.
    neoverse-v1:
      qemu: max,sve256=on,sve-default-vector-length=32
      llvm: neoverse-v1
      llvm_features: [+sha3, +sm4]
      native: [-mcpu=neoverse-v1]
      cpuinfo: "\
        BogoMIPS\t: 2100.00\n\
        Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm jscvt \
        fcma lrcpc dcpop sha3 sm3 sm4 asimddp sha512 sve asimdfhm dit uscat ilrcpc flagm ssbs paca pacg \
        dcpodp svei8mm svebf16 i8mm bf16 dgh rng\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x1\n\
        CPU part\t: 0xd40\n\
        CPU revision\t: 1\n"
    neoverse-n2:
      qemu: max,sve128=on,sve-default-vector-length=16
      llvm: neoverse-n2
      llvm_features: [+crypto, +sha3, +sm4]
      native: [-mcpu=neoverse-n2]
      cpuinfo: "\
        BogoMIPS\t: 100.00\n\
        Features\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm jscvt \
        fcma lrcpc dcpop sha3 sm3 sm4 asimddp sha512 sve asimdfhm dit uscat ilrcpc flagm ssbs sb paca pacg \
        dcpodp sve2 svebitperm flagm2 frint svei8mm svebf16 i8mm bf16 dgh\n\
        CPU implementer\t: 0x41\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x0\n\
        CPU part\t: 0xd49\n\
        CPU revision\t: 0\n"
    a64fx:
      qemu: a64fx,sve-default-vector-length=64
      llvm: a64fx
      native: [-mcpu=a64fx]
      cpuinfo: "\
        BogoMIPS\t: 200.00\n\
        Features\t: fp asimd evtstrm sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm fcma dcpop sve\n\
        CPU implementer\t: 0x46\n\
        CPU architecture: 8\n\
        CPU variant\t: 0x1\n\
        CPU part\t: 0x001\n\
        CPU revision\t: 0\n"

x86_64:
  bits: 64
  architecture: amd64
  qemu: x86_64
  cpus:
    x86-64:
      qemu: qemu64,-sse3,-cx16,-lahf-lm
      llvm: x86-64
      native: [-march=x86-64]
      cpuinfo: "\
        vendor_id\t: GenuineIntel\n\
        cpu family\t: 6\n\
        model\t\t: 15\n\
        model name\t: x86-64 processor\n\
        flags\t\t: fpu de pse tsc msr pae mce cx8 apic sep mtrr pge mca cmov pat pse36 clflush mmx fxsr \
        sse sse2 syscall nx lm\n"
    x86-64-v2:
      qemu: Nehalem
      llvm: x86-64-v2
      native: [-march=x86-64-v2]
      cpuinfo: "\
        vendor_id\t: GenuineIntel\n\
        cpu family\t: 6\n\
        model\t\t: 26\n\
        model name\t: x86-64-v2 processor\n\
        flags\t\t: fpu de pse tsc msr pae mce cx8 apic sep mtrr pge mca cmov pat pse36 clflush mmx fxsr \
        sse sse2 syscall nx lm pni ssse3 cx16 sse4_1 sse4_2 popcnt lahf_lm\n"
    # qemu's Haswell warns, at every start, of system features that it cannot emulate.
    x86-64-v3:
      qemu: Nehalem,+xsave,+avx,+avx2,+fma,+f16c,+movbe,+abm,+bmi1,+bmi2
      llvm: x86-64-v3
      native: [-march=x86-64-v3]
      cpuinfo: "\
        vendor_id\t: GenuineIntel\n\
        cpu family\t: 6\n\
        model\t\t: 60\n\
        model name\t: x86-64-v3 processor\n\
        flags\t\t: fpu de pse tsc msr pae mce cx8 apic sep mtrr pge mca cmov pat pse36 clflush mmx fxsr \
        sse sse2 syscall nx lm pni ssse3 cx16 sse4_1 sse4_2 popcnt lahf_lm fma movbe xsave avx f16c abm \
        bmi1 avx2 bmi2\n"
    # qemu has no AVX-512: code that uses it passes the audit, but cannot be tested.
    x86-64-v4:
      qemu: Nehalem,+xsave,+avx,+avx2,+fma,+f16c,+movbe,+abm,+bmi1,+bmi2
      llvm: x86-64-v4
      native: [-march=x86-64-v4]
      cpuinfo: "\
        vendor_id\t: GenuineIntel\n\
        cpu family\t: 6\n\
        model\t\t: 85\n\
        model name\t: x86-64-v4 processor\n\
        flags\t\t: fpu de pse tsc msr pae mce cx8 apic sep mtrr pge mca cmov pat pse36 clflush mmx fxsr \
        sse sse2 syscall nx lm pni ssse3 cx16 sse4_1 sse4_2 popcnt lahf_lm fma movbe xsave avx f16c abm \
        bmi1 avx2 bmi2 avx512f avx512dq avx512cd avx512bw avx512vl\n"
