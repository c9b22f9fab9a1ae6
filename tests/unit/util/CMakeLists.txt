t4p_add_unit_test(util SOURCES host_test.cpp redaction_test.cpp util_test.cpp)
