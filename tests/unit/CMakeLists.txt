find_package(Catch2 REQUIRED)

# Optimizing Catch2's macros takes far longer than running them.
add_compile_options(-O0)
t4p_add_precompiled_header(t4p_precompiled_tests ${CMAKE_CURRENT_SOURCE_DIR}/testing.hpp)

add_custom_target(unit_tests)

# t4p_add_unit_test(MODULE SOURCES file... [LIBRARIES target...]) makes the program test_<module>.
function(t4p_add_unit_test module)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${module} ${arg_SOURCES})
  target_include_directories(test_${module} PRIVATE ..)
  target_link_libraries(test_${module} PRIVATE t4p_${module} ${arg_LIBRARIES} Catch2::Catch2WithMain)
  t4p_use_precompiled_header(test_${module} t4p_precompiled_tests)
  add_dependencies(unit_tests test_${module})
  add_test(NAME ${module} COMMAND test_${module})
endfunction()

foreach(module util graph python wheel audit config store fetch toolchain planner report)
  add_subdirectory(${module})
endforeach()
