/* Makes Debian's armel rustc look and compile like Raspbian's. Not a script, which t4p would take for a
 * wrapper. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL_RUSTC "/usr/bin/rustc.armel"
#define TRIPLE "arm-unknown-linux-gnueabihf"

int main(int argc, char** argv) {
  char* command[argc + 2];
  memcpy((void*)command, (void*)argv, argc * sizeof *argv);
  command[argc] = "--target=" TRIPLE;
  command[argc + 1] = NULL;
  for (int index = 1; index < argc; ++index) {
    if (strncmp(argv[index], "--target", strlen("--target")) == 0) command[argc] = NULL;
    if (strcmp(argv[index], "-vV") == 0)
      execl("/bin/sh", "sh", "-c", REAL_RUSTC " -vV | sed 's/^host: .*/host: " TRIPLE "/'", NULL);
  }
  execv(REAL_RUSTC, command);
  return EXIT_FAILURE;
}
