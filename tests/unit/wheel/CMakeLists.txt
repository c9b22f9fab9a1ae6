add_library(wheel_builder STATIC wheel_builder.cpp)
target_include_directories(wheel_builder PRIVATE ..)
target_link_libraries(wheel_builder PUBLIC t4p_audit t4p_wheel t4p_python PkgConfig::archive)
t4p_use_precompiled_header(wheel_builder t4p_precompiled_tests)

t4p_add_unit_test(wheel SOURCES archive_test.cpp bundle_test.cpp LIBRARIES wheel_builder)
