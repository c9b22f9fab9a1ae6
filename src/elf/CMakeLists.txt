t4p_add_module(elf
  SOURCES code_map.cpp disassembler.cpp elf_file.cpp elf_patcher.cpp
  PUBLIC util
  LIBRARIES PkgConfig::elf)
target_include_directories(t4p_elf SYSTEM PRIVATE ${LLVM_HEADERS})
target_compile_definitions(t4p_elf PRIVATE T4P_LLVM_LIBRARY="${T4P_LLVM_LIBRARY}")
