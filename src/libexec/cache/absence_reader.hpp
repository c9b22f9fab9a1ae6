#pragma once

#include "io.hpp"
#include "system_calls.hpp"

namespace t4p::cache {

// The launcher's side of absence_log.h.
class AbsenceReader {
 public:
  AbsenceReader();
  // Called in the compiler's process, before exec.
  void export_log() const;
  // Returns false if the log is unreadable.
  bool read_paths(const AccessHandler& handle_absence) const;

 private:
  FileDescriptor file_;
};

}  // namespace t4p::cache
