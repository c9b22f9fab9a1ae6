t4p_add_unit_test(toolchain SOURCES cache_options_test.cpp compiler_cache_test.cpp toolchain_test.cpp
  LIBRARIES launch_cache t4p_remote)
