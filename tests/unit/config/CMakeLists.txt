t4p_add_unit_test(config
  SOURCES lookup_test.cpp profile_test.cpp recipe_test.cpp script_test.cpp system_test.cpp yaml_test.cpp)
