t4p_add_module(util
  SOURCES cancellation.cpp content_search.cpp cpu_meter.cpp error.cpp file_lock.cpp file_tree.cpp
    filesystem.cpp hash.cpp host.cpp host_advice.cpp process.cpp redaction.cpp strings.cpp swap.cpp time.cpp
    url.cpp
  LIBRARIES OpenSSL::Crypto PkgConfig::archive)
