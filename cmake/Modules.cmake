# The functions that declare a module of src/, and the precompiled header that all modules share.

# A precompiled header is valid only under the same definitions, so every module links these.
add_library(t4p_common INTERFACE)
target_link_libraries(t4p_common INTERFACE fmt::fmt spdlog::spdlog nlohmann_json::nlohmann_json)

set(T4P_PRECOMPILED_HEADERS <algorithm> <chrono> <filesystem> <fstream> <functional> <map> <memory> <optional>
    <set> <string> <thread> <variant> <vector> <fmt/format.h> <spdlog/spdlog.h>)

function(t4p_add_precompiled_header target)
  file(GENERATE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  target_link_libraries(${target} PRIVATE t4p_common)
  target_precompile_headers(${target} PRIVATE ${T4P_PRECOMPILED_HEADERS} ${ARGN})
endfunction()

function(t4p_use_precompiled_header target provider)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM ${provider})
  endif()
endfunction()

t4p_add_precompiled_header(t4p_precompiled)

# t4p_add_module(NAME SOURCES file... [PUBLIC module...] [PRIVATE module...] [LIBRARIES target...])
#
# PUBLIC names the modules that its own headers include. Each module's headers are on the include path only of
# the modules that name it, so an #include against the module order does not compile.
function(t4p_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE;LIBRARIES")
  foreach(module IN LISTS arg_PUBLIC arg_PRIVATE)
    if(NOT TARGET t4p_${module})
      message(FATAL_ERROR "module '${name}' depends on '${module}', which does not come before it")
    endif()
  endforeach()
  list(TRANSFORM arg_PUBLIC PREPEND t4p_)
  list(TRANSFORM arg_PRIVATE PREPEND t4p_)

  set(include_root ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${include_root}/t4p)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/t4p/${name} ${include_root}/t4p/${name} SYMBOLIC)

  add_library(t4p_${name} STATIC ${arg_SOURCES})
  target_include_directories(t4p_${name} PUBLIC ${include_root})
  target_link_libraries(t4p_${name} PUBLIC t4p_common ${arg_PUBLIC} PRIVATE ${arg_PRIVATE} ${arg_LIBRARIES})
  t4p_use_precompiled_header(t4p_${name} t4p_precompiled)
endfunction()
