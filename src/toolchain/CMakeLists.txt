t4p_add_module(toolchain
  SOURCES clang_provider.cpp compiler.cpp compiler_cache.cpp gcc_provider.cpp host_packages.cpp native_tools.cpp
    provider.cpp relocation.cpp rust_provider.cpp tool_overlay.cpp toolchain.cpp
  PUBLIC util sandbox rootfs
  LIBRARIES PkgConfig::yaml)
