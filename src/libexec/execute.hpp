#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

[[noreturn]] inline void exec_program(const std::string& program, const std::vector<std::string>& argv) {
  std::vector<char*> pointers;
  pointers.reserve(argv.size() + 1);
  for (const auto& argument : argv) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);
  execvp(program.c_str(), pointers.data());
  std::perror(program.c_str());
  _exit(127);
}

// Closes `file`. Returns no records if it is null.
inline std::vector<std::string> read_records(std::FILE* file, char terminator) {
  std::vector<std::string> records;
  if (file == nullptr) return records;
  char* record = nullptr;
  size_t capacity = 0;
  for (ssize_t size = 0; (size = getdelim(&record, &capacity, terminator, file)) > 0;) {
    records.emplace_back(record, record[size - 1] == terminator ? size - 1 : size);
  }
  std::free(record);
  std::fclose(file);
  return records;
}

inline std::vector<std::string> read_records(const std::string& path, char terminator) {
  return read_records(std::fopen(path.c_str(), "re"), terminator);
}
