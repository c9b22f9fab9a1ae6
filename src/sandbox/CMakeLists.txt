t4p_add_module(sandbox
  SOURCES emulator.cpp namespaces.cpp relay.cpp sandbox.cpp
  PUBLIC util)
add_dependencies(t4p_sandbox libexec)
