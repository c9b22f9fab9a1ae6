t4p_add_module(scaffold
  SOURCES profile.cpp recipe.cpp yaml_writer.cpp
  PUBLIC config
  PRIVATE python
  LIBRARIES PkgConfig::yaml)
target_include_directories(t4p_scaffold SYSTEM PRIVATE ${TOML_HEADERS})
