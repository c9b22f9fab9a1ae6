#!/bin/bash
# The shell of `t4p shell`. The sandbox does not control the user's terminal, so `script` makes it one of its own.
# shellcheck disable=SC2016
export PROMPT_COMMAND='PS1="($T4P_STEP) \w \$ "' SHELL=$BASH
if [ ! -t 0 ]; then exec bash; fi
export EDITOR=nano PAGER=less

# Runs a program under gdb. An emulated one cannot be traced, so gdb connects to qemu's stub.
t4p-debug() {
  local program
  program=$(command -v "$1") || return
  QEMU_GDB=1234 QEMU_UNSET_ENV=QEMU_GDB "$@" </dev/null &
  gdb-multiarch --quiet -ex 'set sysroot /' -ex 'target remote :1234' -ex continue "$program"
}
export -f t4p-debug
if command -v script >/dev/null; then exec script --quiet --command bash /dev/null; fi
exec bash -i
