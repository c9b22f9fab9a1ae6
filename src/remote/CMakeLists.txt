t4p_add_module(remote
  SOURCES cache_service.cpp directory_client.cpp http_client.cpp options.cpp redis_client.cpp remote.cpp
    worker.cpp
  PUBLIC sandbox toolchain
  PRIVATE util
  LIBRARIES PkgConfig::curl)
