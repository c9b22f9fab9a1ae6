t4p_add_module(resolver
  SOURCES project.cpp requirements_file.cpp resolution.cpp resolver.cpp
  PUBLIC util config store
  PRIVATE python)
