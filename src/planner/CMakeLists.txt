t4p_add_module(planner
  SOURCES plan_builder.cpp recipe_planner.cpp source_planner.cpp system_planner.cpp wheelhouse_planner.cpp
  PUBLIC graph store fetch steps
  PRIVATE util python config rootfs toolchain)
target_compile_definitions(t4p_planner PRIVATE T4P_LLVM_LIBRARY="${T4P_LLVM_LIBRARY}")
