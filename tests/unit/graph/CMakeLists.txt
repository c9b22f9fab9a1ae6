t4p_add_unit_test(graph SOURCES cache_key_test.cpp scheduler_test.cpp)
