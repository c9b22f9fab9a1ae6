t4p_add_module(wheel
  SOURCES archive.cpp bundler.cpp installation.cpp metadata.cpp modules.cpp record.cpp sbom.cpp
    system_libraries.cpp zip.cpp
  PUBLIC util elf
  PRIVATE python
  LIBRARIES OpenSSL::Crypto PkgConfig::archive)
