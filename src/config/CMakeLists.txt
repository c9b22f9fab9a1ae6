t4p_add_module(config
  SOURCES catalog.cpp check.cpp data_tables.cpp formats.cpp json_schema.cpp loader.cpp needs.cpp node.cpp
    profile.cpp recipe.cpp resolve.cpp schema.cpp scope.cpp script.cpp shell_reader.cpp sources.cpp steps.cpp
    system.cpp t4p_files.cpp variants.cpp yaml.cpp
  PUBLIC util
  LIBRARIES PkgConfig::yaml)
