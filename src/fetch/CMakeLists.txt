t4p_add_module(fetch
  SOURCES archive_extractor.cpp build_hints.cpp build_scripts.cpp git_metadata.cpp git_remote.cpp
    git_snapshot.cpp git_submodules.cpp http.cpp ignore_rules.cpp local_directory.cpp local_listing.cpp
    network.cpp simple_index.cpp working_tree.cpp
  PUBLIC util config
  PRIVATE python
  LIBRARIES PkgConfig::archive PkgConfig::curl PkgConfig::git PkgConfig::xml)
