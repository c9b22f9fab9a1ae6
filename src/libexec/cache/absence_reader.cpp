#include "absence_reader.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "absence_log.h"

namespace t4p::cache {

AbsenceReader::AbsenceReader() : file_(memfd_create("absences", MFD_CLOEXEC)) {
  if (ftruncate(file_.get(), sizeof(AbsenceLog)) != 0) file_ = FileDescriptor();
}

void AbsenceReader::export_log() const {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0 || fcntl(file_.get(), F_SETFD, 0) != 0) return;
  setenv(T4P_ABSENCE_LOG_VARIABLE,
         (std::to_string(file_.get()) + ":" + std::to_string(status.st_ino)).c_str(), 1);
}

bool AbsenceReader::read_paths(const AccessHandler& handle_absence) const {
  if (!file_) return true;
  void* memory = mmap(nullptr, sizeof(AbsenceLog), PROT_READ, MAP_SHARED, file_.get(), 0);
  if (memory == MAP_FAILED) return false;
  const auto& log = *static_cast<const AbsenceLog*>(memory);
  const std::string_view paths(log.paths, std::min<uint64_t>(log.size, sizeof log.paths));
  for (const auto record : std::views::split(paths, '\0')) {
    if (record.size() < 2) continue;
    handle_absence(record.front() == absence_tag_open ? Access::read : Access::inspect,
                   {record.begin() + 1, record.end()});
  }
  munmap(memory, sizeof(AbsenceLog));
  return true;
}

}  // namespace t4p::cache
