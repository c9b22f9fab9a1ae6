/* Linked into every native tool. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cache/absence_log.h"

/* A native tool reports the board's machine, as the emulated programs do. */
int uname(struct utsname* name) {
  if (syscall(SYS_uname, name) != 0) return -1;
  const long file = syscall(SYS_openat, AT_FDCWD, "/.t4p/machine", O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  const long size = syscall(SYS_read, file, name->machine, sizeof name->machine - 1);
  syscall(SYS_close, file);
  if (size < 0) return -1;
  name->machine[size] = '\0';
  return 0;
}

/* GCC's collector maps its heap 2 MiB at a time, and runs faster on huge pages. */
void* mmap(void* address, size_t size, int protection, int flags, int fd, off_t offset) {
  enum { huge_page = 2 << 20 };
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the system call returns an address. */
  void* mapped = (void*)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
  if (mapped != MAP_FAILED && (flags & MAP_ANONYMOUS) && !(flags & MAP_STACK) && size >= huge_page) {
    syscall(SYS_madvise, mapped, size, MADV_HUGEPAGE);
  }
  return mapped;
}

void* mmap64(void* address, size_t size, int protection, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

static struct AbsenceLog* absence_log;

/* Not getenv or strtoul: a program may define the first, and glibc 2.38 renamed the second. */
static const char* parse_number(const char* text, unsigned long* number) {
  for (*number = 0; *text >= '0' && *text <= '9'; ++text) *number = *number * 10 + (*text - '0');
  return text;
}

__attribute__((constructor)) static void map_absence_log(int, char**, char** environment) {
  static const char prefix[] = T4P_ABSENCE_LOG_VARIABLE "=";
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (strncmp(*environment, prefix, sizeof prefix - 1) != 0) continue;
    unsigned long fd = 0;
    unsigned long inode = 0;
    const char* separator = parse_number(*environment + sizeof prefix - 1, &fd);
    if (*separator == ':') parse_number(separator + 1, &inode);
    /* An ancestor may have reused the descriptor. */
    struct stat status;
    if (syscall(SYS_fstat, fd, &status) != 0 || status.st_ino != inode ||
        status.st_size != sizeof *absence_log)
      return;
    void* memory = mmap(nullptr, sizeof *absence_log, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
    if (memory != MAP_FAILED) absence_log = memory;
  }
}

/* Returns true, with errno set to ENOENT, if `path` is absent and is now in the log. */
static bool log_if_absent(char tag, const char* path) {
  if (absence_log == nullptr) return false;
  const uint64_t marked_directory = (uint64_t)untraced_call_marker << 32 | (uint32_t)AT_FDCWD;
  struct stat status;
  if (syscall(SYS_newfstatat, marked_directory, path, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT)
    return false;
  const size_t size = strlen(path) + 2;
  const uint64_t offset = __atomic_fetch_add(&absence_log->size, size, __ATOMIC_RELAXED);
  if (offset + size > sizeof absence_log->paths) return false;
  absence_log->paths[offset] = tag;
  memcpy(absence_log->paths + offset + 1, path, size - 1);
  return true;
}

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments);
  const mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  /* A link that only the board's kernel can create. */
  static const char device_tree[] = "/proc/device-tree/";
  if (strncmp(path, device_tree, sizeof device_tree - 1) == 0) {
    const int directory = openat(AT_FDCWD, "/sys/firmware/devicetree/base", O_PATH | O_CLOEXEC);
    const int file = directory < 0 ? -1 : openat(directory, path + sizeof device_tree - 1, flags, mode);
    if (directory >= 0) close(directory);
    return file;
  }
  if ((flags & (O_ACCMODE | O_CREAT)) == O_RDONLY && log_if_absent(absence_tag_open, path)) return -1;
  return openat(AT_FDCWD, path, flags, mode);
}

int open64(const char* path, int flags, ...) __attribute__((alias("open")));

/* The fortified entry point reaches glibc's realpath without dlsym. */
char* __realpath_chk(const char* path, char* resolved, size_t resolved_size);

char* realpath(const char* path, char* resolved) {
  return log_if_absent(absence_tag_realpath, path) ? nullptr : __realpath_chk(path, resolved, PATH_MAX);
}
