t4p_add_module(python
  SOURCES requirement.cpp version.cpp
  PUBLIC util)
