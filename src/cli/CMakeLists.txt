t4p_add_module(cli
  SOURCES command_line.cpp commands/build.cpp commands/catalog.cpp commands/doctor.cpp commands/index.cpp
    commands/logs.cpp commands/new.cpp commands/plan.cpp commands/shell.cpp commands/status.cpp
    commands/store.cpp commands/wheels.cpp commands/worker.cpp completion.cpp display.cpp main.cpp manual.cpp
    child_process.cpp commands/deploy.cpp matrix.cpp session.cpp terminal_view.cpp wheelhouse.cpp
    wheelhouse_pass.cpp wheelhouse_summary.cpp
  PRIVATE util python wheel audit config store sandbox rootfs remote report steps resolver executor scaffold
  LIBRARIES CLI11::CLI11)

add_executable(t4p $<TARGET_OBJECTS:t4p_cli>)
target_link_libraries(t4p PRIVATE t4p_cli)
if(T4P_STATIC_LIBSTDCXX)
  # Hidden, because Debian's C++ libraries load the system's older libstdc++ into the same process.
  target_link_options(t4p PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
  # libgcc.a before libgcc_s.so, whose older releases lack the newest arithmetic routines. The unwinder stays shared.
  set(CMAKE_CXX_STANDARD_LIBRARIES "-l:libstdc++.a -lgcc ${CMAKE_CXX_STANDARD_LIBRARIES}")
endif()
install(TARGETS t4p)
