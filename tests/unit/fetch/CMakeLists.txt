t4p_add_unit_test(fetch
  SOURCES download_test.cpp git_test.cpp local_test.cpp local_version_test.cpp unpack_test.cpp)
