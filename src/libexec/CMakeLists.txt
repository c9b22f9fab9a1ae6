# These run inside the target's root, where the host's libraries and a sanitizer's runtime are absent.
add_library(libexec_options INTERFACE)
target_include_directories(libexec_options INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(libexec_options INTERFACE -O2 -fno-sanitize=all)

find_library(CRYPTO_ARCHIVE libcrypto.a REQUIRED)
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
add_library(launch_cache STATIC cache/absence_reader.cpp cache/cached_compile.cpp cache/command.cpp
  cache/encoding.cpp cache/file_hasher.cpp cache/inputs.cpp cache/io.cpp cache/recorder.cpp cache/result.cpp
  cache/storage.cpp cache/system_calls.cpp cache/tracer.cpp)
target_include_directories(launch_cache INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(launch_cache PRIVATE libexec_options ${CRYPTO_ARCHIVE} ${ZSTD_ARCHIVE})

foreach(program init launch emulate)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE libexec_options)
  target_link_options(${program} PRIVATE -fno-sanitize=all -static -s LINKER:--gc-sections)
endforeach()
target_link_libraries(launch PRIVATE launch_cache)

# Loaded beside a glibc that may be older than the host's, so it binds to no symbol version.
add_library(native_shim MODULE arm_tls_repair.c native_shim.c)
target_link_options(native_shim PRIVATE -nostdlib)
target_compile_options(native_shim PRIVATE -fno-sanitize=all -fno-stack-protector -U_FORTIFY_SOURCE)

set(helpers init launch emulate native_shim)
set_target_properties(${helpers} PROPERTIES PREFIX ""
  RUNTIME_OUTPUT_DIRECTORY ${T4P_SHARE_DIRECTORY}/libexec LIBRARY_OUTPUT_DIRECTORY ${T4P_SHARE_DIRECTORY}/libexec)
add_custom_target(libexec DEPENDS ${helpers})

# share/ may hold no machine code, so it gets a link.
install(TARGETS ${helpers} DESTINATION libexec/t4p)
install(CODE [[
  set(link "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/t4p/libexec")
  file(REMOVE_RECURSE "${link}")
  file(CREATE_LINK ../../libexec/t4p "${link}" SYMBOLIC)
]])
