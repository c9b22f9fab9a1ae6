#include "migration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "t4p/report/history.hpp"
#include "t4p/util/hash.hpp"

namespace t4p::executor {
namespace {

using SourceKind = config::Source::Kind;

// Release 0.1's numbers for the kinds of step.
enum class V1Kind { index = 0, source = 6, import_root = 14, pip = 17 };

// In the order in which release 0.1 hashed them.
struct V1KeyFields {
  Strings inputs, requirements, file_hashes, step_identities;
};

std::string compute_v1_key(V1Kind kind, const V1KeyFields& fields) {
  constexpr size_t digit_count = 32;
  Sha256 hash;
  hash.field("2").field(std::to_string(std::to_underlying(kind)));
  for (const auto& [label, values] : {std::pair{"input", &fields.inputs},
                                      {"requirement", &fields.requirements},
                                      {"file", &fields.file_hashes},
                                      {"step", &fields.step_identities}}) {
    for (const auto& value : *values) hash.field(label).field(value);
  }
  return hash.hex().substr(0, digit_count);
}

std::string get_field(const StringMap& fields, const std::string& name) {
  return fields.contains(name) ? fields.at(name) : "";
}

std::vector<rootfs::ArchiveFile> parse_files(const StringMap& fields) {
  std::vector<rootfs::ArchiveFile> files;
  for (const auto& line : split(get_field(fields, "files"), '\n'))
    files.push_back({line.substr(line.find(' ') + 1), line.substr(0, line.find(' '))});
  return files;
}

Strings list_source_inputs(const config::Recipe& recipe, const config::Profile& profile) {
  const std::array kinds{SourceKind::debian, SourceKind::git, SourceKind::url, SourceKind::path,
                         SourceKind::pypi};
  Strings inputs;
  for (const auto& source : recipe.sources) {
    if (source.kind == SourceKind::pypi) append(inputs, {profile.pip_index, profile.target.python});
    append(inputs, {fmt::format("{} {} {}", std::ranges::find(kinds, source.kind) - kinds.begin(),
                                source.debian_patches, source.fetch_submodules),
                    source.kind == SourceKind::path ? "" : source.origin, source.into, source.tag,
                    source.branch, source.commit, source.sha256});
    for (const auto& submodule : source.submodules)
      append(inputs, {submodule.path, submodule.skip ? "skip" : submodule.url});
  }
  return inputs;
}

}  // namespace

const store::V1Records& V1Migration::get_records() {
  if (!records_) records_ = store::load_v1_records(state_.store);
  return *records_;
}

Strings V1Migration::list_identities(const std::function<bool(const store::V1Record&)>& is_selected) {
  Strings identities;
  for (const auto& [key, record] : get_records()) {
    if (is_selected(record))
      identities.push_back(record.fields.contains("identity") ? record.fields.at("identity") : key);
  }
  return sorted_unique(identities);
}

std::optional<store::Pin> V1Migration::find_index_pin(const steps::FetchIndex& action) {
  if (!action.repositories.empty()) return std::nullopt;
  const auto& [file, download] = action.key.keyring;
  const std::string key = compute_v1_key(
      V1Kind::index, {.inputs = {action.for_sources ? "source" : action.architecture, action.suite,
                                 action.mirror.text, join(action.components, " "),
                                 join(action.key.fingerprints, " "), download ? download->sha256 : ""},
                      .file_hashes = file ? Strings{sha256_file(file->path)} : Strings{}});
  if (!get_records().contains(key)) return std::nullopt;
  return store::Pin{get_field(get_records().at(key).fields, "identity"), key};
}

std::optional<store::Pin> V1Migration::find_image_pin() {
  const config::Profile& profile = state_.project.profile;
  const std::string key = compute_v1_key(
      V1Kind::import_root, {.inputs = {profile.target.arch.name, profile.target.cpu.qemu_model,
                                       profile.system.suite, profile.imported.value().image, "", ""}});
  if (!get_records().contains(key)) return std::nullopt;
  return store::Pin{get_field(get_records().at(key).fields, "note"), key};
}

// One step fetched all of a recipe's sources. Its record has the hashes that local directories had then.
std::optional<store::Pin> V1Migration::find_source_pin(const config::Recipe& recipe,
                                                       const steps::FetchSource& action) {
  const size_t position =
      std::ranges::find(recipe.sources, action.directory, &config::Source::into) - recipe.sources.begin();
  std::vector<Strings> index_combinations{{}};
  for (const auto& source : recipe.sources) {
    if (source.kind != SourceKind::debian) continue;
    const Strings identities = list_identities([&](const auto& record) {
      const Strings words = split(record.apt_sources, ' ');
      return contains(words, "deb-src") && contains(words, source.suite);
    });
    std::vector<Strings> extended;
    for (const auto& [choice, identity] : std::views::cartesian_product(index_combinations, identities))
      extended.emplace_back(choice).push_back(identity);
    index_combinations = std::move(extended);
  }

  const Strings inputs = list_source_inputs(recipe, state_.project.profile);
  std::optional<store::Pin> latest;
  int64_t latest_use = 0;
  for (const auto& [key, record] : get_records()) {
    const StringMap& fields = record.fields;
    const Strings answers = split(get_field(fields, "pins"), '\n');
    if (answers.size() != recipe.sources.size()) continue;
    Strings file_hashes;
    for (const auto& [source, answer] : std::views::zip(recipe.sources, answers)) {
      if (source.kind == SourceKind::path) file_hashes.push_back(answer);
    }
    const auto gives_key = [&](const Strings& indexes) {
      return compute_v1_key(V1Kind::source, {inputs, {}, file_hashes, indexes}) == key;
    };
    if (record.last_use < latest_use || std::ranges::none_of(index_combinations, gives_key)) continue;
    latest_use = record.last_use;
    latest = {answers.at(position), recipe.sources.size() == 1 ? key : ""};
  }
  return latest;
}

// The old key had the identities of the root's two layers, of the native tools and of the toolchain.
std::optional<store::Pin> V1Migration::find_pip_pin(const steps::DownloadWheels& action) {
  const Strings toolchains = list_identities(&store::V1Record::is_toolchain);
  Strings native_tools =
      list_identities([](const auto& record) { return record.fields.contains("versions"); });
  native_tools.emplace_back();
  const std::string base =
      state_.checkpoints[action.root->system.front().index].value().get<steps::LayerResult>().package_set;
  const Strings bases =
      base.empty()
          ? list_identities([](const auto& record) { return record.fields.contains("host-folders"); })
          : Strings{base};
  const std::string python_files = rootfs::hash_archive_files(
      state_.checkpoints[action.root->system.back().index].value().list_archive_files());

  const Target& target = state_.project.profile.target;
  for (const auto& [root, tools, toolchain, accel] :
       std::views::cartesian_product(bases, native_tools, toolchains, std::array{"accel", "plain"})) {
    Strings identities{root, Sha256().field(root).field(python_files).hex(), tools, toolchain};
    std::erase(identities, "");
    const std::string key = compute_v1_key(
        V1Kind::pip,
        {{target.arch.name, target.cpu.qemu_model, target.cpu.cpuinfo, join(target.cpu.native_flags, "\n"),
          join(target.cflags, "\n"), accel, join(action.root->path, ":"), action.index.text},
         action.requirements,
         {},
         identities});
    if (get_records().contains(key))
      return store::Pin{trim(get_field(get_records().at(key).fields, "pins")), key};
  }
  return std::nullopt;
}

std::optional<store::Pin> V1Migration::find_packages_pin(const steps::InstallPackages& action) {
  steps::StepContext context{.store = state_.store};
  for (const auto step : action.required_by)
    context.inputs[step.index] = state_.checkpoints[step.index].value();
  const std::string names = join(steps::list_requested_packages(action, context), " ");
  const std::string base =
      state_.checkpoints[action.base_layers.back().index].value().get<steps::LayerResult>().package_set;
  for (const auto& [key, record] : get_records()) {
    const StringMap& fields = record.fields;
    if (!record.retains_checkpoint() || get_field(fields, "named") != names) continue;
    const std::string package_set =
        Sha256().field(base).field(rootfs::hash_archive_files(parse_files(fields))).hex();
    if (package_set == get_field(fields, "identity")) return store::Pin{package_set, key};
  }
  return std::nullopt;
}

std::optional<store::Pin> V1Migration::find_pin(graph::StepIndex index) {
  if (get_records().empty()) return std::nullopt;
  const planner::Step& step = state_.plan.steps[index];
  if (const auto* action = std::get_if<steps::FetchIndex>(&step.action)) return find_index_pin(*action);
  if (const auto* action = std::get_if<steps::FetchSource>(&step.action))
    return find_source_pin(*step.recipe, *action);
  if (const auto* action = std::get_if<steps::DownloadWheels>(&step.action)) return find_pip_pin(*action);
  if (const auto* action = std::get_if<steps::InstallPackages>(&step.action))
    return find_packages_pin(*action);
  return find_image_pin();
}

std::string V1Migration::find_latest_answer(const std::string& step_id) {
  if (get_records().empty()) return {};
  const auto record =
      get_records().find(report::load_history(state_.store, state_.project.profile.name)[step_id].key);
  return record == get_records().end() ? "" : trim(get_field(record->second.fields, "pins"));
}

bool V1Migration::has_artifact(const std::string& hash) {
  return std::ranges::any_of(get_records(), [&](const auto& record) {
    return get_field(record.second.fields, "artifacts").contains(hash);
  });
}

steps::StepResult convert_v1_result(const planner::Step& step, const store::Record& record) {
  const StringMap& fields = record.v1_fields;
  steps::StepResult result{
      .identity = get_field(fields, "identity"),
      .note = get_field(fields, "note"),
      .pin_answer = get_field(fields, "identity"),
      .data = steps::LayerResult{.files = parse_files(fields),
                                 .environment = split(get_field(fields, "environment"), '\n')}};
  if (const auto* source = std::get_if<steps::FetchSource>(&step.action)) {
    result.pin_answer = trim(get_field(fields, "pins"));
    result.data = steps::SourceResult{.name = source->directory.empty() ? "source" : source->directory,
                                      .version = result.pin_answer};
  }
  return result;
}

}  // namespace t4p::executor
