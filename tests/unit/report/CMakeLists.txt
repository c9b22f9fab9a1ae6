t4p_add_unit_test(report SOURCES diagnosis_test.cpp)
