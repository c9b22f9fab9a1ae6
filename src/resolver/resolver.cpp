#include "t4p/resolver/resolver.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "t4p/python/requirement.hpp"
#include "t4p/store/pin_store.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/host.hpp"
#include "t4p/util/process.hpp"
#include "t4p/util/redaction.hpp"
#include "t4p/util/url.hpp"

namespace t4p::resolver {
namespace {

using Json = nlohmann::json;

bool is_yaml_file(const std::string& argument) {
  return matches_any({"*.yaml", "*.yml"}, argument);
}

bool is_recipe_reference(const std::string& argument) {
  const bool is_versioned = matches_any({"?*@?*"}, argument) && !matches_any({"*[/: ]*"}, argument);
  const bool is_other_file =
      argument.contains('/') && fs::is_regular_file(argument) &&
      !matches_any({"*.whl", "*.tar", "*.tar.*", "*.tgz", "*.zip", "*.txt", "*.toml"}, argument);
  return is_yaml_file(argument) || is_versioned || is_other_file;
}

bool is_shipped(const fs::path& recipe) {
  return recipe.parent_path() == fs::weakly_canonical(get_share_directory() / "recipes");
}

Json describe_recipe(const config::Recipe& recipe, const std::string& reference,
                     const config::Recipe& defaults) {
  const auto is_same_step = [](const config::Step& a, const config::Step& b) {
    return a.run.text == b.run.text && a.env == b.env && a.directory == b.directory;
  };
  // The user's own settings must take effect. Shipped ones only repair a build that is needed anyway.
  const bool changes_build =
      !recipe.patches.empty() || recipe.env != defaults.env || !recipe.pip_packages.empty() || recipe.rust ||
      !std::ranges::equal(recipe.steps, defaults.steps, is_same_step) ||
      std::ranges::any_of(recipe.build_packages,
                          [&](const auto& package) { return package.location.file == recipe.file; });
  return {{"package", python::normalize_name(recipe.name)},
          {"name", recipe.name},
          {"version", recipe.version},
          {"reference", reference},
          {"amends", recipe.amends},
          {"builds_from_source", recipe.amends && changes_build && !is_shipped(recipe.file)},
          {"build_requirements", recipe.pip_packages},
          {"hash", recipe.amends ? sha256_file(recipe.file) : ""}};
}

Json read_pin(const store::Store& store, const std::string& name) {
  const auto pin = store::PinStore(store).find(name);
  return pin ? Json::parse(pin->answer) : Json::object();
}

Json run_resolver_program(const Json& request) {
  const TempDirectory files;  // Not arguments, where other users could read a password.
  write_file(files.path() / "request", request.dump(-1, ' ', false, Json::error_handler_t::replace));
  std::string output;
  const int exit_code =
      t4p::run({.argv = {"/usr/bin/python3", "-I", "-B", get_share_directory() / "data/resolver",
                         files.path() / "request", files.path() / "response"}},
               [&](std::string_view chunk) { output += chunk; });
  if (exit_code != 0 && output.contains("ModuleNotFoundError"))
    throw Error(ExitCode::missing_host_requirement,
                "the resolver does not start: " + split(output, '\n').back(),
                "install python3-packaging, python3-requests, python3-resolvelib and python3-yaml, for "
                "Python 3.11 or later");
  if (exit_code != 0) throw Error(ExitCode::step_failed, "the resolver failed:\n" + trim(output));
  Json response = Json::parse(read_file(files.path() / "response"));
  if (!response.contains("error")) return response;
  const Json& error = response["error"];
  throw Error(error["code"].get<ExitCode>(), error["message"].get<std::string>(),
              error["hint"].get<std::string>(),
              {error["file"].get<std::string>(), error["line"].get<int>(), 1});
}

}  // namespace

bool is_requirement(const std::string& argument) {
  if (is_recipe_reference(argument)) return false;
  const auto recipe = config::find_recipe_listing(argument);
  return !recipe || recipe->amends;
}

Resolver::Resolver(const Strings& arguments, Options options, Context context)
    : options_(std::move(options)), context_(std::move(context)) {
  // A variable of --set may be that of a recipe, which make_project checks.
  profile_ = config::load_profile(context_.profile, context_.settings);
  const config::Recipe defaults = config::load_recipe(get_default_recipe_file(), profile_, context_.settings);
  Json recipes = Json::array();
  const auto load_recipe = [&](const std::string& reference) {
    const config::Recipe recipe = config::load_recipe(reference, profile_, context_.settings);
    recipes.push_back(describe_recipe(recipe, reference, defaults));
    return recipe.name;
  };
  for (const auto& argument : arguments)
    requirements_.push_back(is_requirement(argument) ? argument : load_recipe(argument));
  for (const auto& listing : config::list_recipes()) {
    if (listing.amends) {
      load_recipe(listing.name);
    } else if (listing.makes_wheels && !listing.name.contains('@') &&
               (listing.maturity == "tested" || !is_shipped(listing.file))) {
      recipes.push_back(describe_recipe({.name = listing.declared_name, .version = listing.version},
                                        listing.name, defaults));
    }
  }
  recipes_ = recipes.dump();

  Strings words;
  for (const auto& argument : arguments) words.push_back(redact(argument));
  for (const auto& file : options_.requirement_files) words.push_back("-r " + file);
  for (const auto& file : options_.constraint_files) words.push_back("-c " + file);
  lock_name_ = join(words, " ");
  Sha256 name;
  name.field(lock_name_).field(fs::current_path().native()).field(profile_.file.native());
  name.field(fmt::format("{} {} {} {} {}", profile_.target.arch.name, profile_.target.cpu.name,
                         profile_.target.python, profile_.system.suite, profile_.system.architecture));
  Strings urls{options_.index_url, profile_.pip_index};
  append(urls, options_.extra_index_urls);
  for (const auto& url : urls) {
    register_if_secret("", url);
    name.field(get_public_url(url));
  }
  pin_name_ = "wheelhouse " + name.hex();
}

void Resolver::save(const Resolution& resolution) const {
  const Json pin{
      {"resolution", resolution.text}, {"recipes", sha256(recipes_)}, {"outcomes", outcomes_hash_}};
  store::PinStore(context_.store).save(pin_name_, {pin.dump()});
}

Resolution Resolver::run(const std::string& previous, const std::string& outcomes, bool only_downloads) {
  // Another recipe or amendment may give a package another outcome.
  const std::string facts_name =
      fmt::format("facts {} {} {} {}", profile_.file.string(), profile_.target.cpu.name,
                  profile_.target.python, profile_.system.suite);
  Json facts = std::exchange(reuses_facts_, true) ? read_pin(context_.store, facts_name) : Json::object();
  if (facts.value("recipes", "") != sha256(recipes_)) facts.erase("rejections");
  Strings extra_index_urls;
  for (const auto& url : options_.extra_index_urls) extra_index_urls.push_back(encode_credentials(url));
  Json request{
      {"requirements", requirements_},
      {"requirement_files", options_.requirement_files},
      {"constraint_files", options_.constraint_files},
      {"index_url", encode_credentials(options_.index_url)},
      {"default_index_url", profile_.pip_index.empty() ? python::default_index_url : profile_.pip_index},
      {"extra_index_urls", extra_index_urls},
      {"recipes", Json::parse(recipes_)},
      {"python", profile_.target.python},
      {"markers", python::get_marker_variables(profile_.target)},
      {"host_machine", host::get_machine()},
      {"downloads", context_.store.ensure_directory("downloads").string()},
      {"is_offline", context_.offline},
      {"only_downloads", only_downloads},
      {"start_time", std::chrono::duration<double>(start_time_.time_since_epoch()).count()},
      {"previous", Json::parse(previous)},
      {"outcomes", Json::parse(outcomes)},
      {"facts", facts}};
  for (;;) {
    if (indexes_)
      request.update(
          {{"binary_index", indexes_->binaries.string()}, {"source_index", indexes_->sources.string()}});
    Json response = run_resolver_program(request);
    if (only_downloads) return {};
    if (response.contains("needs_indexes")) {
      indexes_ = context_.fetch_indexes();
      continue;
    }
    response["facts"]["recipes"] = sha256(recipes_);
    store::PinStore(context_.store).save(facts_name, {response["facts"].dump()});
    return Resolution::parse(response["resolution"].dump());
  }
}

// Offline, the steps that need a missing file may be cached.
void Resolver::download_missing_files(const Resolution& resolution) {
  const auto is_missing = [&](const Package& package) {
    const fs::path file = package.get_download(context_.store.path() / "downloads");
    return !file.empty() && !fs::exists(file);
  };
  if (!context_.offline && std::ranges::any_of(resolution.packages, is_missing))
    run(resolution.text, "null", true);
}

Resolution Resolver::resolve(bool refresh) {
  context_.store.require_valid();
  const Json pin = refresh ? Json::object() : read_pin(context_.store, pin_name_);
  const std::string previous = pin.value("resolution", "{}");
  reuses_facts_ = !refresh;
  if (pin.value("recipes", "") == sha256(recipes_)) {
    Resolution resolution = Resolution::parse(previous);
    if (resolution.find_changed_input().empty() &&
        std::ranges::all_of(resolution.packages, [](const auto& package) { return package.error.empty(); })) {
      outcomes_hash_ = pin.value("outcomes", "");
      download_missing_files(resolution);
      save(resolution);  // Renews its access time.
      return resolution;
    }
  }
  spdlog::info("resolving the requirements");
  Resolution resolution = run(previous, "null", false);
  save(resolution);
  return resolution;
}

Resolution Resolver::take_locked(const std::string& text) {
  context_.store.require_valid();
  Resolution resolution = Resolution::parse(text);

  if (const std::string file = resolution.find_changed_input(); !file.empty())
    throw Error(ExitCode::bad_input, file + " has changed since the lock file was written",
                "run `t4p lock` with the same arguments");
  is_locked_ = true;
  outcomes_hash_ = "locked";
  pin_name_ += " locked";
  download_missing_files(resolution);
  save(resolution);
  return resolution;
}

Resolution Resolver::learn(const Resolution& resolution, const std::string& outcomes) {
  if (is_locked_ || sha256(outcomes) == outcomes_hash_) return resolution;

  // They come first, since learning of a missing file needs them.
  if (!indexes_) indexes_ = context_.fetch_indexes();
  Resolution next = run(resolution.text, outcomes, false);
  const bool is_same = std::ranges::equal(resolution.packages, next.packages, &Package::has_same_build);
  outcomes_hash_ = is_same ? sha256(outcomes) : "";
  save(next);
  return next;
}

Resolution load_resolution(const store::Store& store, const std::string& pin_name) {
  const Json pin = read_pin(store, pin_name);
  if (!pin.contains("resolution"))
    throw Error(ExitCode::bad_input, "the store no longer has the last build's requirements", "build again");
  return Resolution::parse(pin["resolution"].get<std::string>());
}

}  // namespace t4p::resolver
