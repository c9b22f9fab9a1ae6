#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "t4p/scaffold/scaffold.hpp"
#include "yaml_writer.hpp"

namespace t4p::scaffold {
namespace {

using config::Node;

const Node& require_entry(const Node& table, const Node& name, const std::string& what) {
  if (const Node* entry = table.find(name.text)) return *entry;
  name.fail(fmt::format("t4p does not know the {} '{}'", what, name.text),
            fmt::format("it knows {}; for another, write the profile by hand", join(table.keys(), ", ")));
}

Strings get_cpuinfo_values(const Node& cpu, const Strings& labels) {
  for (const auto& line : split(cpu.at("cpuinfo").text, '\n')) {
    const size_t colon = line.find(':');
    if (contains(labels, trim(line.substr(0, colon)))) return split(line.substr(colon + 1), ' ');
  }
  return {};
}

struct CpuChoice {
  const Node* cpu = nullptr;
  bool exact = false;
  size_t features = 0;
};

// Never a CPU with a feature that the board lacks: cores of one name differ in their options.
CpuChoice choose_cpu(const Node& report, const Node& cpus) {
  const Strings present = split(report.at("features").text, ' ');
  const Strings cores = split(report.at("cores").text, ' ');
  const Strings ignored = get_starter_tables().at("ignored_features").texts();
  CpuChoice best;
  for (const auto& cpu : cpus.children) {
    Strings features = get_cpuinfo_values(cpu, {"Features", "flags"});
    std::erase_if(features, [&](const auto& name) { return contains(ignored, name); });
    if (contains(get_starter_tables().at("never_chosen").texts(), cpu.key) ||
        !std::ranges::all_of(features, [&](const auto& name) { return contains(present, name); }))
      continue;
    const std::string core = join(get_cpuinfo_values(cpu, {"CPU implementer"}), "") + ":" +
                             join(get_cpuinfo_values(cpu, {"CPU part"}), "");
    const CpuChoice choice{&cpu, contains(cores, core), features.size()};
    if (std::pair(choice.exact, choice.features) > std::pair(best.exact, best.features)) best = choice;
  }
  if (best.cpu != nullptr) return best;
  report.at("features")
      .fail("each CPU that t4p knows for this arch has a feature that the board lacks",
            "they are " + join(cpus.keys(), ", "));
}

// A derivative that keeps Debian's release names keeps its libraries too.
const Node& find_system(const Node& report, const Node& suites) {
  const Node& systems = get_starter_tables().at("systems");
  const bool derived =
      systems.find(report.at("system").text) == nullptr && suites.find(report.at("codename").text) != nullptr;
  return derived ? systems.at("debian") : require_entry(systems, report.at("system"), "system");
}

std::string format_debian_system(const Node& report, const Node& suites) {
  const std::string& python = require_entry(suites, report.at("codename"), "release").at("python").text;
  if (const auto& found = report.at("python").text; !found.empty() && found != python)
    spdlog::warn("the board has Python {}, but the wheels will be for its release's own, {}", found, python);
  return fmt::format("system:\n  debian:\n    suite: {}\n    architecture: {}\n",
                     format_scalar(report.at("codename").text),
                     format_scalar(report.at("architecture").text));
}

struct AptSources {
  bool has_raspberry_pi_archive = false;
  std::string comments;  // The other archives, as entries that only lack a key.
};

// A report has no keys: trusting an archive is the user's decision.
AptSources read_apt_sources(const Node& report) {
  const Node& archives = get_starter_tables().at("archives");
  AptSources sources;
  for (const auto& field : report.children) {
    const Strings words = split(field.text, ' ');
    if (!field.key.starts_with("apt_source_") || words.size() < 3 ||
        matches_any(archives.at("base").texts(), words[0]))
      continue;
    if (matches_any(archives.at("raspberry_pi").texts(), words[0])) {
      sources.has_raspberry_pi_archive = true;
      continue;
    }
    spdlog::warn(
        "the board also installs from {}; if a build needs its packages, complete its entry in the profile",
        words[0]);
    sources.comments += fmt::format(
        "    #   - {{name: {}, url: {}, suite: {}, components: {}, key: {{file: KEYRING, fingerprints: "
        "[FINGERPRINT]}}}}\n",
        format_scalar(field.key), format_scalar(words[0]), format_scalar(words[1]),
        format_flow_list({words.begin() + 2, words.end()}));
  }
  if (sources.comments.empty()) return sources;
  // The list replaces the inherited one.
  if (sources.has_raspberry_pi_archive)
    sources.comments.insert(0, "    #   - " + archives.at("raspberry_pi_entry").text + "\n");
  sources.comments.insert(0, "    # With the board's other archives:\n    # repositories:\n");
  return sources;
}

std::string format_image_system(const Node& report, const Node& system) {
  if (report.at("python").text.empty())
    report.at("python").fail("the board has no /usr/bin/python3",
                             "install it there, and describe the board again");
  const std::string& release = report.at("release").text;
  const std::string tag = system["tag"].text == "major" ? release.substr(0, release.find('.')) : release;
  return fmt::format("  python: {}\nsystem:\n  image: {}\n  manager: {}\n",
                     format_scalar(report.at("python").text),
                     format_scalar(system.at("image").text + ":" + tag), system.at("manager").text);
}

}  // namespace

fs::path get_board_script() {
  return get_share_directory() / "data/new/describe-board.sh";
}

std::string generate_profile(const fs::path& report_file) {
  const Node report = config::read_yaml(report_file);
  if (!report["t4p_board_report"])
    report.fail("this is not the report of a board", "make one with the script that `t4p new script` prints");
  const Node arches = config::read_yaml(get_share_directory() / "data/cpus.yaml");
  const Node debian = config::read_yaml(get_share_directory() / "data/debian.yaml");
  const Node& system = find_system(report, debian.at("suites"));
  const CpuChoice choice = choose_cpu(report, require_entry(arches, report.at("arch"), "arch").at("cpus"));
  const Node& cpu = *choice.cpu;
  const AptSources sources = system["image"] ? AptSources{} : read_apt_sources(report);
  const Node& parent = system.at(sources.has_raspberry_pi_archive ? "raspberry_pi_os" : "extends");

  std::string text = fmt::format("description: {}\nextends: {}\ntarget:\n  arch: {}\n  cpu: {}{}\n",
                                 format_scalar(report.at("model").text + " on " + report.at("name").text),
                                 parent.text, report.at("arch").text, cpu.key,
                                 choice.exact || report.at("cores").text.empty()
                                     ? ""
                                     : "  # The nearest known CPU that has nothing which the board lacks.");
  if (cpu.key != system["default_cpu"].text)
    text += "  cflags: " + format_flow_list(cpu.at("native").texts()) + "\n";
  const Node& page_size =
      require_entry(get_starter_tables().at("page_sizes"), report.at("page_size"), "page size");
  text += "  page_size: " + page_size.text + "\n";
  return text + (system["image"] ? format_image_system(report, system)
                                 : format_debian_system(report, debian.at("suites")) + sources.comments);
}

}  // namespace t4p::scaffold
