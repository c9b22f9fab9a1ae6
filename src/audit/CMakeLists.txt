t4p_add_module(audit
  SOURCES auditor.cpp code_scan.cpp content_checks.cpp control_flow.cpp cpu_checks.cpp decoder.cpp
    elf_checks.cpp feature_check.cpp gpu_check.cpp guards.cpp instruction_check.cpp link_checks.cpp
    manylinux_check.cpp operands.cpp packaging_checks.cpp policy.cpp
  PUBLIC util
  PRIVATE python elf wheel
  LIBRARIES PkgConfig::archive PkgConfig::yaml)
