t4p_add_unit_test(audit
  SOURCES audit_test.cpp contents_test.cpp guards_test.cpp hardware_test.cpp instructions_test.cpp
  LIBRARIES wheel_builder)
