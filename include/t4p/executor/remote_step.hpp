#pragma once

// A whole command step on a worker. Its inputs and its layer travel as store archives.

#include <expected>

#include "t4p/steps/execute.hpp"

namespace t4p::executor {

// Extracts an archive of store::write_archive. Needs t4p's user namespace.
void extract_store_archive(const fs::path& archive, const fs::path& directory);

// Fills `context.staging`. nullopt if the command has failed; the error says why the worker is unusable.
std::expected<std::optional<steps::StepResult>, std::string> execute_on_worker(
    const Fd& connection, const steps::RunCommand& action, const std::string& key,
    const steps::StepContext& context);

// The worker's side, on standard input and output.
void serve_step(const store::Store& store, int job_count);

}  // namespace t4p::executor
