# Third-party libraries, as the distribution packages them.

find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_path(TOML_HEADERS toml++/toml.h REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.87)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(git REQUIRED IMPORTED_TARGET libgit2>=1.7)
pkg_check_modules(xml REQUIRED IMPORTED_TARGET libxml-2.0)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

# Debian 12 has libgit2 1.7 only in its backports, which an installed t4p must not depend on.
find_library(GIT_ARCHIVE libgit2.a HINTS ${git_LIBRARY_DIRS} REQUIRED)
list(TRANSFORM git_STATIC_LIBRARIES REPLACE "^git2$" ${GIT_ARCHIVE})
list(APPEND git_STATIC_LIBRARIES -l:libgssapi_krb5.so.2)  # Missing from its pkg-config file.
set_target_properties(PkgConfig::git PROPERTIES INTERFACE_LINK_LIBRARIES "${git_STATIC_LIBRARIES}")

# Loading libLLVM takes longer than most commands run, so it is opened with dlopen on first use.
find_program(LLVM_CONFIG llvm-config REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir --libdir OUTPUT_VARIABLE llvm_directories
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" llvm_directories ${llvm_directories})
find_path(LLVM_HEADERS llvm-c/Disassembler.h PATHS ${llvm_directories} NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_LIBRARY LLVM PATHS ${llvm_directories} NO_DEFAULT_PATH REQUIRED)
file(REAL_PATH ${LLVM_LIBRARY} T4P_LLVM_LIBRARY)
