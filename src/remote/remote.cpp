#include "t4p/remote/remote.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <expected>
#include <future>
#include <nlohmann/json.hpp>

#include "cache_client.hpp"
#include "cache_service.hpp"
#include "t4p/toolchain/compiler.hpp"

namespace t4p::remote {
namespace {

// A worker's first query builds its native tools.
constexpr std::chrono::minutes worker_query_timeout{10};

constexpr int max_step_slot_count = 8;

// A worker with its compiler and job count, or why it is unusable.
using WorkerQueryResult = std::expected<toolchain::Worker, std::string>;

Strings get_worker_command(const config::Profile& profile) {
  return {"t4p", "worker", "--suite", profile.debian.suite, "--architecture", profile.debian.architecture};
}

WorkerQueryResult query_worker(toolchain::Worker worker, const config::Profile& profile) {
  std::string output;
  int status = 0;
  try {
    status = run({.argv = make_ssh_command(worker.destination, get_worker_command(profile)),
                  .timeout = worker_query_timeout},
                 [&](std::string_view chunk) { output += chunk; });
  } catch (const Error& error) {
    return std::unexpected(error.what());
  }
  const Strings lines = split(output, '\n');
  for (const auto& line : lines) {
    try {
      const auto description = nlohmann::json::parse(line);
      worker.compiler = description.at("compiler").get<StringMap>();
      if (worker.jobs == 0)
        worker.jobs = std::clamp(description.at("jobs").get<int>(), 1, max_worker_job_count);
      return worker;
    } catch (const nlohmann::json::exception&) {
      continue;  // A progress line, or a login banner.
    }
  }
  for (const auto& line : lines) {
    if (line.starts_with("error: ")) return std::unexpected(line);
  }
  if (lines.empty())
    return std::unexpected(fmt::format("`t4p worker` exited with status {} and no output", status));
  return std::unexpected(trim(lines.back()));
}

std::vector<toolchain::Worker> filter_reachable_workers(std::vector<toolchain::Worker> workers,
                                                        const config::Profile& profile) {
  if (!workers.empty()) spdlog::info("waiting for {} worker(s) to prepare their compilers", workers.size());
  std::vector<std::future<WorkerQueryResult>> queries;
  queries.reserve(workers.size());
  for (const auto& worker : workers)
    queries.push_back(std::async(std::launch::async, query_worker, worker, std::cref(profile)));
  std::vector<toolchain::Worker> reachable_workers;
  for (size_t index = 0; index < workers.size(); ++index) {
    if (const WorkerQueryResult result = queries[index].get()) {
      reachable_workers.push_back(*result);
    } else {
      spdlog::warn("skipping worker '{}': {}", workers[index].destination, result.error());
    }
  }
  return reachable_workers;
}

std::string describe_first_difference(const StringMap& local_packages, const StringMap& worker_packages) {
  for (const auto& [package, version] : local_packages) {
    const auto entry = worker_packages.find(package);
    const std::string worker_version = entry != worker_packages.end() ? entry->second : "missing";
    if (worker_version != version)
      return fmt::format("{} is {} there, and {} here", package, worker_version, version);
  }
  return "it has additional compiler packages";
}

}  // namespace

std::string format_worker_description(const toolchain::NativeTools& native_tools, int jobs) {
  return nlohmann::json{{"jobs", jobs}, {"compiler", toolchain::get_compiler_packages(native_tools)}}.dump();
}

Remote::Remote(std::optional<toolchain::SharedCache> requested_cache,
               std::vector<toolchain::Worker> requested_workers, const config::Profile& profile)
    : RemoteCompilation{std::move(requested_cache),
                        filter_reachable_workers(std::move(requested_workers), profile)} {
  std::vector<sandbox::Service> services;
  try {
    if (cache) services.push_back(create_cache_service(*cache));
  } catch (const CacheError& error) {
    spdlog::warn("continuing without the shared cache: {}", error.what());
    cache.reset();
  }
  if (services.empty() && workers.empty()) return;

  // Not in the store, whose path may be too long for a socket.
  socket_directory_.emplace("/tmp");
  std::vector<Strings> control_masters;
  std::vector<sandbox::Service> step_services;
  for (auto& worker : workers) {
    const std::string socket = socket_directory_->path() / std::to_string(services.size());
    Strings command = get_worker_command(profile);
    append(command, {"--compiler", toolchain::compute_compiler_identity(worker.compiler)});
    worker.port = sandbox::Relay::get_port(services.size());
    control_masters.push_back(
        make_ssh_command(worker.destination, {}, {"-S", socket, "-o", "ControlMaster=yes", "-N"}));
    const auto create_service = [&](const Strings& words) {
      return sandbox::create_command_service(
          make_ssh_command(worker.destination, words, {"-S", socket, "-o", "ControlMaster=no"}));
    };
    services.push_back(create_service(command));
    step_services_[worker.destination] = {step_services.size(), std::min(worker.jobs, max_step_slot_count)};
    command = get_worker_command(profile);
    append(command, {"--step", std::to_string(worker.jobs)});
    step_services.push_back(create_service(command));
  }
  relay.emplace(services, control_masters, socket_directory_->path());
  if (!workers.empty()) step_relay_.emplace(step_services, std::vector<Strings>{}, fs::path());
}

bool Remote::has_step_slot() const {
  return std::ranges::any_of(step_services_,
                             [](const auto& entry) { return entry.second.free_slot_count > 0; });
}

StepWorker Remote::acquire_step_worker() {
  const auto best = std::ranges::max_element(step_services_, {},
                                             [](const auto& entry) { return entry.second.free_slot_count; });
  --best->second.free_slot_count;
  return {best->first, step_relay_.value().connect(best->second.index)};
}

void Remote::release_step_worker(const StepWorker& worker) {
  const auto service = step_services_.find(worker.destination);
  if (service == step_services_.end()) return;
  ++service->second.free_slot_count;
  if (worker.error.empty()) return;
  spdlog::warn("worker '{}' gets no more whole packages: {}", worker.destination, worker.error);
  step_services_.erase(service);
}

void Remote::remove_incompatible_workers(const toolchain::NativeTools& native_tools) {
  const StringMap local_packages = toolchain::get_compiler_packages(native_tools);
  std::erase_if(workers, [&](const toolchain::Worker& worker) {
    if (worker.compiler == local_packages) return false;
    spdlog::warn(
        "skipping worker '{}': its toolchain differs: {}. Run `t4p build --refresh` here "
        "and `t4p worker --refresh` there",
        worker.destination, describe_first_difference(local_packages, worker.compiler));
    return true;
  });
}

}  // namespace t4p::remote
