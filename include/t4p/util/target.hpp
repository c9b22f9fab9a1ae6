#pragma once

// The machine that a wheel is built for.

#include <cstdint>

#include "t4p/util/strings.hpp"

namespace t4p {

// From data/cpus.yaml.
struct Arch {
  std::string name;  // What uname -m prints.
  int bits = 0;
  std::string qemu;  // The X of qemu-X.
};

// From data/cpus.yaml.
struct Cpu {
  std::string name;        // "host" is the machine that runs t4p, and has no other properties.
  std::string qemu_model;  // For qemu's -cpu, with the SVE length where there is one.
  std::string llvm_model;  // For the audit's decoder.
  Strings llvm_features;   // What it has beyond that model, or lacks: "+neon", "-crypto".
  Strings native_flags;    // What -march=native and -mcpu=native stand for.
  std::string cpuinfo;     // One processor's lines in /proc/cpuinfo, after "processor : N".
};

// How a board identifies itself to programs that look for it.
struct Board {
  std::string cpuinfo;    // The lines that follow the processors in /proc/cpuinfo.
  StringMap device_tree;  // File contents, by path below /proc/device-tree.
};

struct Target {
  Arch arch;
  Cpu cpu;
  std::string python;     // "3.13"
  std::string multiarch;  // "arm-linux-gnueabihf"
  uint64_t page_size = 4096;
  Strings cflags;
  Strings gpus;               // The gfx targets that HIP code has to be compiled for.
  Strings required_features;  // What a compiled wheel has to hold code for: "sve", "hip".
  Board board;
};

}  // namespace t4p
