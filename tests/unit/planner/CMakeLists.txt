t4p_add_unit_test(planner SOURCES planner_test.cpp LIBRARIES t4p_config)
