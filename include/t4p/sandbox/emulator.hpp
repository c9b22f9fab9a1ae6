#pragma once

#include "t4p/sandbox/sandbox.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/filesystem.hpp"
#include "t4p/util/target.hpp"

namespace t4p::sandbox {

bool runs_natively(const Target& target);  // Whether the target's pages are larger than the host's, and qemu
                                           // can imitate that.
bool emulates_page_size(const Target& target);

// Throws missing_host_requirement unless sandboxes can run the target's programs. It uses a binfmt_misc of
// our own (Linux 6.7), or else, and with T4P_BINFMT=host, the handler that the host has registered.
void require_emulator(const Target& target);

// Makes `job` believe that it is on the board. Files go into `layer`, which lies over the job's root.
// A build may run natively where the host can; with `exact_cpu` the job is emulated even there, with the
// board's page size if qemu can.
void configure_target_emulation(const Target& target, bool exact_cpu, const fs::path& layer, Job& job);

}  // namespace t4p::sandbox
