/* A plug-in for qemu 7.2's user mode. At each getppid it prints the instructions run since the last one. */

#include <stdint.h>
#include <stdio.h>

/* Debian ships no qemu-plugin.h. */
struct qemu_plugin_tb;
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb* block);
void qemu_plugin_register_vcpu_tb_exec_inline(struct qemu_plugin_tb* block, int operation, void* counter,
                                              uint64_t increment);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id,
                                              void (*callback)(uint64_t, unsigned, int64_t, int64_t));

int qemu_plugin_version = 1;
static uint64_t instruction_count;

static void instrument_block(uint64_t, struct qemu_plugin_tb* block) {
  enum { add_operation = 0 };
  qemu_plugin_register_vcpu_tb_exec_inline(block, add_operation, &instruction_count,
                                           qemu_plugin_tb_n_insns(block));
}

static void report_count(uint64_t, unsigned, int64_t system_call, int64_t) {
  enum { arm_getppid = 64 };
  if (system_call != arm_getppid) return;
  dprintf(1, "instructions %ju\n", (uintmax_t)instruction_count);
  instruction_count = 0;
}

int qemu_plugin_install(uint64_t id, const void*, int, char**) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, instrument_block);
  qemu_plugin_register_vcpu_syscall_ret_cb(id, report_count);
  return 0;
}
