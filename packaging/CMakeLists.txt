# What is installed beside the program and its own files, and the .deb.

file(READ ../LICENSE license)
configure_file(copyright.in copyright @ONLY)
configure_file(changelog.in changelog @ONLY)

set(completions ${PROJECT_SOURCE_DIR}/data/completions)
install(FILES ${completions}/t4p.bash DESTINATION share/bash-completion/completions RENAME t4p)
install(FILES ${completions}/t4p.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ${completions}/t4p.zsh DESTINATION share/zsh/vendor-completions RENAME _t4p)
install(FILES ../README.md ../CHANGELOG.md ${CMAKE_CURRENT_BINARY_DIR}/copyright DESTINATION share/doc/t4p)
install(FILES lintian-overrides DESTINATION share/lintian/overrides RENAME t4p)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/t4p)
install(FILES apparmor-profile DESTINATION share/t4p)

install(CODE "set(t4p \"$<TARGET_FILE:t4p>\")")
install(CODE "set(changelog \"${CMAKE_CURRENT_BINARY_DIR}/changelog\")")
install(CODE [[
  set(share "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share")
  file(MAKE_DIRECTORY ${share}/man/man1)
  execute_process(COMMAND ${t4p} manual COMMAND gzip --best --no-name
                  OUTPUT_FILE ${share}/man/man1/t4p.1.gz COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND gzip --best --no-name INPUT_FILE ${changelog}
                  OUTPUT_FILE ${share}/doc/t4p/changelog.gz COMMAND_ERROR_IS_FATAL ANY)
  foreach(kind profile recipe)
    execute_process(COMMAND ${t4p} schema ${kind}
                    OUTPUT_FILE ${share}/t4p/${kind}.schema.json COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  file(CHMOD ${share}/man/man1/t4p.1.gz ${share}/doc/t4p/changelog.gz ${share}/t4p/profile.schema.json
       ${share}/t4p/recipe.schema.json PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
]])

# dpkg-shlibdeps cannot see libLLVM, which is opened on use.
execute_process(COMMAND dpkg-query --search ${T4P_LLVM_LIBRARY} OUTPUT_VARIABLE llvm_owner ERROR_QUIET)
string(REGEX MATCH "^[^:]+" llvm_package "${llvm_owner}")
file(STRINGS programs.txt programs)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS ${programs} ${llvm_package})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The t4p project <t4p@t4p.example>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "builds Python wheels for other boards, at native compiler speed")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It builds inside the board's own root file system, audits each wheel against
the board's CPU, and tests it on an emulation of that CPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openssh-client)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/postinst ${CMAKE_CURRENT_SOURCE_DIR}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
    WORLD_READ WORLD_EXECUTE)
include(CPack)
