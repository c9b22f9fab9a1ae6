#pragma once

/* Most of a preprocessor's lookups fail, and each traced system call costs two context switches. So
 * native_shim.so tests for a file with an untraced call, and logs an absent one in shared memory. All other
 * accesses are traced, so the recording is complete with or without the shim. For both C and C++. */

#include <stdint.h>

/* Its value is "DESCRIPTOR:INODE" of the log. */
#define T4P_ABSENCE_LOG_VARIABLE "T4P_ABSENCE_LOG"

/* The filter allows a newfstatat with this in the upper half of its first argument, which the kernel ignores.
 */
enum { untraced_call_marker = 0x74347021 };

enum { absence_tag_open = 'o', absence_tag_realpath = 'r' };

struct AbsenceLog {
  uint64_t size;        /* Atomic. It exceeds the capacity of `paths` once the log is full. */
  char paths[64 << 20]; /* Each is a tag, a path and a NUL. */
};
