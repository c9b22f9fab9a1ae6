// HIP code lies in the section .hip_fatbin: for each source file, one of clang's offload bundles.

#include <archive.h>
#include <fmt/core.h>

#include <algorithm>

#include "checks.hpp"
#include "policy.hpp"

namespace t4p::audit {
namespace {

constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";

struct OffloadBundle {
  uint64_t size = 0;  // In the section.
  bool readable = false;
  Strings targets;
};

// After the magic comes a count, and for each entry its offset, its size and a name of a given length.
OffloadBundle read_table(std::string_view bytes) {
  if (!bytes.starts_with(bundle_magic)) return {};
  OffloadBundle bundle{.readable = true};
  uint64_t position = bundle_magic.size() + 8;
  for (auto remaining = elf::read_value<uint64_t>(bytes, bundle_magic.size()); remaining > 0; --remaining) {
    const auto offset = elf::read_value<uint64_t>(bytes, position);
    const auto size = elf::read_value<uint64_t>(bytes, position + 8);
    const auto length = elf::read_value<uint64_t>(bytes, position + 16);
    position += 24;
    if (position > bytes.size() || length > bytes.size() - position) return {};
    const std::string_view name = bytes.substr(position, length);  // "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"
    if (const size_t gfx = name.find("-gfx"); gfx != std::string_view::npos && size > 0)
      bundle.targets.emplace_back(name.substr(gfx + 1));
    position += length;
    bundle.size = std::max(bundle.size, offset + size);
  }
  return bundle;
}

// The start of zstd data; empty for anything else.
std::string decompress_prefix(std::string_view bytes) {
  const std::unique_ptr<archive, decltype(&archive_free)> reader(archive_read_new(), archive_free);
  archive_read_support_filter_zstd(reader.get());
  archive_read_support_format_raw(reader.get());
  archive_entry* entry = nullptr;
  if (archive_read_open_memory(reader.get(), bytes.data(), bytes.size()) != ARCHIVE_OK ||
      archive_read_next_header(reader.get(), &entry) != ARCHIVE_OK) {
    return {};
  }
  std::string start(1 << 16, '\0');
  start.resize(std::max<la_ssize_t>(0, archive_read_data(reader.get(), start.data(), start.size())));
  return start;
}

// The header has a version, a method, the size with and without compression, and a hash.
OffloadBundle read_compressed(std::string_view bytes) {
  const auto version = elf::read_value<uint16_t>(bytes, 4);
  const uint64_t header = version == 2 ? 24 : 32;
  const uint64_t size =
      version == 2 ? elf::read_value<uint32_t>(bytes, 8) : elf::read_value<uint64_t>(bytes, 8);
  if ((version != 2 && version != 3) || size < header || size > bytes.size()) return {};
  OffloadBundle bundle = read_table(decompress_prefix(bytes.substr(header, size - header)));
  bundle.size = size;
  return bundle;
}

std::vector<OffloadBundle> read_bundles(std::string_view section) {
  std::vector<OffloadBundle> bundles;
  for (size_t start = 0; (start = section.find_first_not_of('\0')) != std::string_view::npos;) {
    section.remove_prefix(start);
    bundles.push_back(section.starts_with(compressed_magic) ? read_compressed(section) : read_table(section));
    if (bundles.back().size == 0 || bundles.back().size > section.size()) {
      bundles.back() = {.size = section.size()};
      break;
    }
    section.remove_prefix(bundles.back().size);
  }
  return bundles;
}

// Code that does not specify a mode such as xnack runs with it on and off.
bool is_compatible_gpu(const std::string& code_target, const std::string& gpu) {
  const Strings built = split(code_target, ':');
  const Strings requested = split(gpu, ':');
  const auto generic = get_audit_rules().generic_gpus.find(built.front());
  const bool is_generic =
      generic != get_audit_rules().generic_gpus.end() && matches_any(generic->second, requested.front());
  return (is_generic || built.front() == requested.front()) &&
         std::ranges::none_of(requested, [&](std::string mode) {
           mode.back() = mode.back() == '+' ? '-' : '+';
           return contains(built, mode);
         });
}

void check_offload_bundles(AuditContext& audit, const std::string& file, std::vector<OffloadBundle> bundles) {
  uint64_t unreadable = 0;
  Strings found;
  for (const auto& bundle : bundles) {
    if (!bundle.readable) unreadable += bundle.size;
    append(found, bundle.targets);
  }
  found = sorted_unique(found);
  append(audit.report.gpus, found);
  if (unreadable > 0)
    audit.report.unchecked.push_back({file, "GPU code in a form that t4p cannot read", unreadable});
  if (audit.request.target.gpus.empty())
    audit.report.unchecked.push_back(
        {file, "it contains GPU code, and the profile has no `gpus` to check it against"});

  std::erase_if(bundles, [](const auto& bundle) { return !bundle.readable; });
  for (const auto& gpu : audit.request.target.gpus) {
    const auto missing_count = std::ranges::count_if(bundles, [&](const auto& bundle) {
      return std::ranges::none_of(
          bundle.targets, [&](const auto& code_target) { return is_compatible_gpu(code_target, gpu); });
    });
    if (missing_count == 0) continue;
    audit.add_finding(
        "gpu-targets", file, gpu,
        fmt::format("{} of its {} HIP object(s) have no code for {}: \"invalid device function\". It has: {}",
                    missing_count, bundles.size(), gpu, join(found, ", ")),
        "compile it for every target in ${{ gpus }}, with --offload-arch or PYTORCH_ROCM_ARCH");
  }
}

}  // namespace

void check_gpu_targets(AuditContext& audit) {
  for (const wheel::Binary* binary : audit.installed.wheel_binaries) {
    if (const elf::Section* section = binary->elf.find_section(".hip_fatbin"))
      check_offload_bundles(audit, binary->name, read_bundles(section->bytes));
  }
  audit.report.gpus = sorted_unique(audit.report.gpus);
}

}  // namespace t4p::audit
