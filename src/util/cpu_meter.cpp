#include "t4p/util/cpu_meter.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace t4p {
namespace {

thread_local CpuMeter* current_meter = nullptr;

double get_thread_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return cpu_seconds(usage);
}

}  // namespace

double cpu_seconds(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

CpuMeter::CpuMeter() : start_(get_thread_cpu_seconds()) {
  current_meter = this;
}

CpuMeter::~CpuMeter() {
  current_meter = nullptr;
}

void CpuMeter::add(const ProgramTime& time) {
  if (current_meter == nullptr) return;
  for (auto& known : current_meter->programs_) {
    if (known.name != time.name || known.emulated != time.emulated) continue;
    known.cpu_seconds += time.cpu_seconds;
    return;
  }
  current_meter->programs_.push_back(time);
}

std::vector<ProgramTime> CpuMeter::programs() const {
  auto all = programs_;
  all.push_back({"t4p", false, get_thread_cpu_seconds() - start_});
  std::ranges::sort(all, std::greater{}, &ProgramTime::cpu_seconds);
  return all;
}

}  // namespace t4p
