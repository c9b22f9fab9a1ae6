t4p_add_module(store
  SOURCES archive.cpp checkpoint_store.cpp garbage_collector.cpp items.cpp lock_file.cpp pin_store.cpp
    store.cpp v1_records.cpp
  PUBLIC util)
