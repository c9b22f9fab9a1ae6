# Every build compiles the entry point; only the fuzz preset links it.
add_library(fuzz_entry OBJECT fuzz.cpp)
target_link_libraries(fuzz_entry PUBLIC t4p_config t4p_wheel t4p_audit)
t4p_use_precompiled_header(fuzz_entry t4p_precompiled)
if(T4P_FUZZ)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_entry)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
