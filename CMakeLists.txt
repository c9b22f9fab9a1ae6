cmake_minimum_required(VERSION 4.4)
project(t4p VERSION 0.2.0 LANGUAGES C CXX)

option(T4P_FUZZ "Link the libFuzzer program; needs clang" OFF)
option(T4P_STATIC_LIBSTDCXX "Link libstdc++ statically, so that t4p runs on hosts without GCC 16" ON)

# clang only lints and fuzzes, with GCC's standard library.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "t4p needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "docs/installing.md says how to get it.")
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(T4P_OPTIMIZATION -O2 CACHE STRING "The optimization level of a release build")
set(CMAKE_CXX_FLAGS_RELEASE ${T4P_OPTIMIZATION})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# It mistakes a reference into a static table for one into a temporary lookup key.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-dangling-reference>)
add_compile_definitions(T4P_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--as-needed)

include(CTest)
include(cmake/Libraries.cmake)
include(cmake/Modules.cmake)

# Shipped files are in <build>/share/t4p as they are in <prefix>/share/t4p.
set(T4P_SHARE_DIRECTORY ${PROJECT_BINARY_DIR}/share/t4p)
file(MAKE_DIRECTORY ${T4P_SHARE_DIRECTORY})
foreach(directory data profiles recipes)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${directory} ${T4P_SHARE_DIRECTORY}/${directory} SYMBOLIC)
  install(DIRECTORY ${directory} DESTINATION share/t4p USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endforeach()

# A module may depend only on those before it.
foreach(module libexec util graph python elf wheel audit config store fetch sandbox rootfs toolchain remote
               report steps resolver planner executor scaffold cli)
  add_subdirectory(src/${module})
endforeach()

add_subdirectory(packaging)

if(BUILD_TESTING)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
