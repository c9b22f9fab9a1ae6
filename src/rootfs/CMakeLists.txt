t4p_add_module(rootfs
  SOURCES apt.cpp apt_index.cpp apt_update.cpp dpkg.cpp host_root.cpp import.cpp
  PUBLIC util config fetch sandbox)
