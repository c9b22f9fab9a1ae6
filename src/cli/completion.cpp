#include "completion.hpp"

#include "session.hpp"
#include "t4p/config/loader.hpp"

namespace t4p::cli {
namespace {

StringMap describe_listing(const std::vector<config::Listing>& listing) {
  StringMap names;
  for (const auto& entry : listing) names[entry.name] = entry.description;
  return names;
}

StringMap list_last_run_steps() {
  StringMap steps;
  const auto reports = report::load_reports(open_store());
  for (const auto& step : reports.empty() ? std::vector<report::StepReport>{} : reports.front().steps)
    steps[step.id] = step.status;
  return steps;
}

StringMap list_option_values(const CLI::Option& option) {
  const std::string& name = option.get_single_name();
  if (name == "profile") return describe_listing(config::list_profiles());
  if (name == "recipe" || name == "recipes") return describe_listing(config::list_recipes());
  if (name == "step") return list_last_run_steps();
  // CLI11 tells the choices only in the type's name: TEXT:{on,off}.
  const std::string type = option.get_type_name();
  const size_t open = type.find(":{");
  StringMap choices;
  for (const auto& choice :
       open == std::string::npos ? Strings{} : split(type.substr(open + 2, type.size() - open - 3), ','))
    choices[choice] = "";
  return choices;
}

StringMap list_candidates(const CLI::App& command, const std::string& previous, bool expects_option) {
  StringMap words;
  for (const auto* option : list_options(command)) {
    if (previous.starts_with('-') && option->check_name(previous) && option->get_items_expected_max() > 0)
      return list_option_values(*option);
    if (!expects_option && option->get_positional()) words = list_option_values(*option);
    for (const auto& name : expects_option ? option->get_lnames() : Strings{})
      words["--" + name] = option->get_description();
  }
  for (const auto* child : list_commands(command)) words[child->get_name()] = child->get_description();
  return words;
}

}  // namespace

std::vector<const CLI::App*> list_commands(const CLI::App& parent) {
  return parent.get_subcommands([](const CLI::App* command) { return !command->get_name().empty(); });
}

std::vector<const CLI::Option*> list_options(const CLI::App& command) {
  auto options = command.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
  for (const auto* group :
       command.get_subcommands([](const CLI::App* child) { return child->get_name().empty(); })) {
    for (const auto* option : group->get_options()) {
      if (option != group->get_help_ptr() && std::ranges::count(options, option) == 0)
        options.push_back(option);
    }
  }
  return options;
}

StringMap list_completions(const CLI::App& app, const Strings& words) {
  const CLI::App* command = &app;
  for (size_t index = 0; index + 1 < words.size(); ++index) {
    for (const auto* child : list_commands(*command)) {
      if (child->get_name() == words[index]) command = child;
    }
  }
  const std::string& typed = words.back();
  StringMap candidates =
      list_candidates(*command, words.size() > 1 ? words[words.size() - 2] : "", typed.starts_with('-'));
  // A shell would take other letters of a file's name for code.
  std::erase_if(candidates, [&](const auto& entry) {
    return !entry.first.starts_with(typed) || shell_quote(entry.first) != entry.first;
  });
  return candidates;
}

}  // namespace t4p::cli
