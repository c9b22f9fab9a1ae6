#include "t4p/store/lock_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "t4p/util/error.hpp"

namespace t4p::store {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LockedArchive, snapshot, packages)

namespace {

constexpr int lock_format = 1;
constexpr uint64_t max_lock_file_size = 32 << 20;

void validate_hashes(const LockFile& lock, const char* section, const StringMap& hashes,
                     const std::string& prefix, size_t digit_count) {
  for (const auto& [name, hash] : hashes) {
    if (hash.starts_with(prefix) && hash.size() == prefix.size() + digit_count &&
        hash.find_first_not_of("0123456789abcdef", prefix.size()) == std::string::npos)
      continue;
    lock.throw_invalid(fmt::format(R"({}["{}"] is '{}'; expected {}{} hexadecimal digits)", section, name,
                                   hash, prefix.empty() ? "" : "'" + prefix + "' and ", digit_count));
  }
}

bool is_hashed_requirement(const std::string& line) {
  return matches_any({"[a-z0-9]*==* --hash=sha256:*"}, line) && split(line, ' ').size() == 2 &&
         !line.contains('\n');
}

std::string get_package_name(const StringMap& entry) {
  return entry.contains("Package") ? entry.at("Package") : "";
}

}  // namespace

void LockFile::throw_invalid(const std::string& cause) const {
  throw Error(ExitCode::bad_input, cause, "run `t4p lock` with the same recipes and options", {file});
}

void LockFile::throw_missing_pin(const std::string& request) const {
  throw_invalid("the lock file does not pin '" + request + "'");
}

LockFile LockFile::read(const fs::path& file) {
  LockFile lock{file};
  if (!fs::is_regular_file(file)) lock.throw_invalid("there is no such lock file");
  if (fs::file_size(file) > max_lock_file_size)
    lock.throw_invalid("a lock file cannot be larger than " + format_size(max_lock_file_size));
  try {
    const auto json = nlohmann::json::parse(read_file(file));
    if (json.at("format").get<int>() != lock_format)
      throw Error(ExitCode::bad_input, "a later t4p wrote this lock file", "upgrade t4p", {file});
    json.at("archives").get_to(lock.archives);
    json.at("pypi").get_to(lock.pypi);
    json.at("images").get_to(lock.images);
    json.at("pip").get_to(lock.pip);
    json.at("files").get_to(lock.files);
    const auto wheelhouses = json.value("wheelhouses", nlohmann::json::object());
    for (const auto& [name, resolution] : wheelhouses.items()) lock.wheelhouses[name] = resolution.dump();
    // Release 0.1 kept a git URL's query in the name.
    for (const auto& [name, commit] : json.at("commits").get<StringMap>())
      lock.commits[name.substr(0, name.find('?', name.find("://")))] = commit;
  } catch (const nlohmann::json::exception& error) {
    const std::string cause = error.what();
    lock.throw_invalid("this is not a lock file in UTF-8 JSON:" + cause.substr(cause.find(']') + 1));
  }
  validate_hashes(lock, "commits", lock.commits, "", 40);
  validate_hashes(lock, "pypi", lock.pypi, "", 64);
  validate_hashes(lock, "images", lock.images, "sha256:", 64);
  for (const auto& [name, lines] : lock.pip) {
    if (lines.empty() || !std::ranges::all_of(lines, is_hashed_requirement))
      lock.throw_invalid(
          fmt::format(R"(pip["{}"] must be a list of 'NAME==VERSION --hash=sha256:DIGEST')", name));
  }
  return lock;
}

void LockFile::write(const fs::path& destination) const {
  nlohmann::ordered_json json{{"format", lock_format}, {"commits", commits}, {"pypi", pypi},
                              {"images", images},      {"pip", pip},         {"files", files}};
  for (const auto& [name, resolution] : wheelhouses)
    json["wheelhouses"][name] = nlohmann::json::parse(resolution);
  json["archives"] = nlohmann::json(archives);
  write_file(destination, json.dump(1) + "\n");
}

void LockFile::merge(const LockFile& older) {
  for (const auto section :
       {&LockFile::commits, &LockFile::pypi, &LockFile::images, &LockFile::files, &LockFile::wheelhouses})
    (this->*section).insert_range(older.*section);
  pip.insert_range(older.pip);
  for (const auto& [name, old_archive] : older.archives) {
    auto& packages = archives.try_emplace(name, old_archive.snapshot).first->second.packages;
    for (const auto& entry : old_archive.packages) {
      if (!std::ranges::contains(packages, get_package_name(entry), get_package_name))
        packages.push_back(entry);
    }
    std::ranges::stable_sort(packages, {}, get_package_name);
  }
}

}  // namespace t4p::store
