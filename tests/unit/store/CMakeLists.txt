t4p_add_unit_test(store SOURCES store_test.cpp)
