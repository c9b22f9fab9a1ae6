#pragma once

#include <string>
#include <vector>

struct rusage;

namespace t4p {

struct ProgramTime {
  std::string name;
  bool emulated = false;
  double cpu_seconds = 0;
};

double cpu_seconds(const rusage& usage);

// Counts, for as long as it lives, the CPU time of this thread and of the commands that it runs.
class CpuMeter {
 public:
  CpuMeter();
  CpuMeter(const CpuMeter&) = delete;
  CpuMeter& operator=(const CpuMeter&) = delete;
  ~CpuMeter();

  // Goes to this thread's meter, if it has one.
  static void add(const ProgramTime& time);

  // The costliest first. The thread's own time is "t4p".
  std::vector<ProgramTime> programs() const;

 private:
  double start_;
  std::vector<ProgramTime> programs_;
};

}  // namespace t4p
