t4p_add_module(graph
  SOURCES cache_key.cpp scheduler.cpp
  PUBLIC util)
