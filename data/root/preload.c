/* Compiled in the target's root and preloaded into its programs. It corrects qemu's differences from
 * the board. */

#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

#if __SIZEOF_POINTER__ == 4
/* ext4 gives a 64-bit qemu 64-bit directory offsets, which the 32-bit readdir refuses. */
struct dirent* readdir(DIR* directory) {
  struct dirent64* wide = readdir64(directory);
  if (wide == NULL) return NULL;
  const struct dirent head = {wide->d_ino, wide->d_off & 0x7fffffff, wide->d_reclen, wide->d_type, ""};
  char* narrow = (char*)wide;
  memmove(narrow + offsetof(struct dirent, d_name), wide->d_name, strlen(wide->d_name) + 1);
  memcpy(narrow, &head, offsetof(struct dirent, d_name));
  return (struct dirent*)narrow;
}

static size_t get_entry_size(const struct dirent* entry) {
  return offsetof(struct dirent, d_name) + strlen(entry->d_name) + 1;
}

/* glibc's own callers of readdir do not reach the one above. */
int readdir_r(DIR* directory, struct dirent* entry, struct dirent** result) {
  errno = 0;
  const struct dirent* next = readdir(directory);
  *result = next != NULL ? memcpy(entry, next, get_entry_size(next)) : NULL;
  return errno;
}

int scandir(const char* path, struct dirent*** result, int (*filter)(const struct dirent*),
            int (*compare)(const struct dirent**, const struct dirent**)) {
  DIR* directory = opendir(path);
  if (directory == NULL) return -1;
  struct dirent** list = NULL;
  int count = 0;
  for (const struct dirent* entry; (entry = readdir(directory)) != NULL;) {
    if (filter != NULL && !filter(entry)) continue;
    list = reallocarray(list, count + 1, sizeof(void*));
    if (list == NULL || (list[count] = malloc(get_entry_size(entry))) == NULL) abort();
    memcpy(list[count++], entry, get_entry_size(entry));
  }
  closedir(directory);
  if (compare != NULL && count > 0) qsort(list, count, sizeof(void*), (__compar_fn_t)compare);
  *result = list;
  return count;
}

int glob(const char* pattern, int flags, int (*on_error)(const char*, int), glob_t* found) {
  __typeof__(glob)* original = dlsym(RTLD_NEXT, "glob");
  if (!(flags & GLOB_ALTDIRFUNC)) {
    found->gl_opendir = (void*)opendir;
    found->gl_readdir = (void*)readdir;
    found->gl_closedir = (void*)closedir;
    found->gl_stat = stat;
    found->gl_lstat = lstat;
  }
  return original(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
}
#endif

struct Fault {
  unsigned long address;
  int thumb;
};

static int report_if_in_object(struct dl_phdr_info* object, size_t size, void* data) {
  (void)size;
  const struct Fault* fault = data;
  for (const ElfW(Phdr)* segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
       ++segment) {
    const unsigned long segment_offset = fault->address - object->dlpi_addr - segment->p_vaddr;
    if (segment->p_type != PT_LOAD || segment_offset >= segment->p_filesz) continue;
    char* file = realpath(object->dlpi_name[0] != '\0' ? object->dlpi_name : "/proc/self/exe", NULL);
    dprintf(STDERR_FILENO, "\nt4p: SIGILL at offset %lu thumb %d of %s\n",
            segment_offset + (unsigned long)segment->p_offset, fault->thumb, file);
    free(file);
    return 1;
  }
  return 0;
}

/* Returns to the same instruction, which then kills the program. */
static void report_illegal_instruction(int signal, siginfo_t* info, void* context) {
  struct Fault fault = {(unsigned long)info->si_addr, 0};
#ifdef __arm__
  fault.thumb = (((ucontext_t*)context)->uc_mcontext.arm_cpsr >> 5) & 1;
#endif
  (void)context;
  dl_iterate_phdr(report_if_in_object, &fault);
  if (info->si_code <= 0) raise(signal);
}

enum { max_model_size = 128 };

static int read_model(const char* path, char model[max_model_size]) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const ssize_t size = read(file, model, max_model_size - 1);
  close(file);
  return size > 0;
}

/* The host's binfmt handler learns the CPU model only from QEMU_CPU, which `env -i` drops. */
static void restart_on_board_cpu(char** argv) {
  char model[max_model_size] = "";
  if (!read_model("/.t4p/cpu-by-environment", model)) return;
  const char* current = getenv("QEMU_CPU");
  if (current != NULL && strcmp(current, model) == 0) return;
  setenv("QEMU_CPU", model, 1);
  execv(realpath("/proc/self/exe", NULL), argv);
}

/* Not unsetenv: bash has its own, which does not work before main. */
static int remove_from_environment(const char* entry) {
  char** cursor = environ;
  while (*cursor != NULL && strcmp(*cursor, entry) != 0) ++cursor;
  const int found = *cursor != NULL;
  for (; *cursor != NULL; ++cursor) cursor[0] = cursor[1];
  return found;
}

/* No binfmt handler takes the host's own architecture, so each program of a test enters qemu by itself. */
static void restart_under_qemu(int argc, char** argv) {
  char model[max_model_size] = "";
  char marker[] = "T4P_EMULATED=1";
  if (!read_model("/.t4p/cpu-by-restart", model) || remove_from_environment(marker)) return;
  char* program = realpath("/proc/self/exe", NULL);
  char* head[] = {"/.t4p/qemu", "-cpu", model, "-E", marker, "-0", argv[0], "--", program};
  char* command[sizeof head / sizeof *head + argc];
  memcpy((void*)command, (void*)head, sizeof head);
  memcpy((void*)(command + sizeof head / sizeof *head), (void*)(argv + 1), argc * sizeof *argv);
  execv(command[0], command);
  abort();
}

__attribute__((constructor)) static void initialize_process(int argc, char** argv) {
  const int caller_errno = errno;
  restart_on_board_cpu(argv);
  restart_under_qemu(argc, argv);
  const struct sigaction action = {.sa_sigaction = report_illegal_instruction,
                                   .sa_flags = SA_SIGINFO | SA_RESETHAND};
  sigaction(SIGILL, &action, NULL);
  errno = caller_errno;
}

#ifdef T4P_DEVICE_TREE
/* /proc/device-tree is a link that only the board's kernel can create, so these functions follow it here. */
static const char* follow_device_tree_link(const char* path, char* buffer, size_t size) {
  static const char link[] = "/proc/device-tree";
  if (path == NULL || strncmp(path, link, sizeof link - 1) != 0) return path;
  snprintf(buffer, size, "/sys/firmware/devicetree/base%s", path + sizeof link - 1);
  return buffer;
}

/* Each has at most four integer or pointer arguments, of which the one at `index` is the path. */
#define FORWARD(name, index)                                                             \
  void* forward_##name(const char*, const char*, long, long) __asm__(#name);             \
  void* forward_##name(const char* first, const char* second, long third, long fourth) { \
    static void* (*next)(const char*, const char*, long, long);                          \
    if (next == NULL) next = dlsym(RTLD_NEXT, #name);                                    \
    const char* arguments[] = {first, second};                                           \
    char buffer[256];                                                                    \
    arguments[index] = follow_device_tree_link(arguments[index], buffer, sizeof buffer); \
    return next(arguments[0], arguments[1], third, fourth);                              \
  }
FORWARD(open, 0)
FORWARD(open64, 0)
FORWARD(fopen, 0)
FORWARD(fopen64, 0)
FORWARD(opendir, 0)
FORWARD(access, 0)
FORWARD(faccessat, 1)
FORWARD(stat, 0)
FORWARD(stat64, 0)
FORWARD(__stat64_time64, 0)
FORWARD(__xstat, 1)
FORWARD(__xstat64, 1)
#endif
