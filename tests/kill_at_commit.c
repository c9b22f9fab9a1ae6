/* Preloaded into t4p. It kills it at the Nth of the moments at which it commits something, and says which. */

#define _GNU_SOURCE
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void pass(const char* when, const char* what) {
  static atomic_int passed;
  const char* fatal = getenv("KILL_AT");
  if (fatal == NULL || ++passed != atoi(fatal)) return;
  dprintf(STDERR_FILENO, "killed %s %s\n", when, what);
  kill(getpid(), SIGKILL);
}

static const char* get_entry_kind(const char* path) {
  static const char* const kinds[] = {"/record", "/checkpoints/", "dist/"};
  for (size_t index = 0; index < sizeof kinds / sizeof *kinds; ++index) {
    if (strstr(path, kinds[index]) != NULL && strstr(path, "/scratch/") == NULL) return kinds[index];
  }
  return NULL;
}

int rename(const char* from, const char* to) {
  enum { working_directory = -100 };
  const char* kind = get_entry_kind(to);
  if (kind != NULL) pass("before", kind);
  const int result = (int)syscall(SYS_renameat2, working_directory, from, working_directory, to, 0);
  if (kind != NULL && result == 0) pass("after", kind);
  return result;
}
