#include "command_line.hpp"

#include <fmt/core.h>

#include "commands.hpp"
#include "completion.hpp"
#include "manual.hpp"
#include "t4p/config/loader.hpp"
#include "t4p/remote/remote.hpp"
#include "t4p/util/cancellation.hpp"

namespace t4p::cli {
namespace {

const StringMap examples{
    {"", "  t4p build numpy --profile pi3-py313\n  t4p doctor\n  t4p build --help"},
    {"build",
     "  t4p build --profile pizerow-py311\n  t4p build -r requirements.txt --profile pi3-py313\n  t4p build "
     "numpy pillow -p pi3-py313 -p pi4-py313 "
     "--time-limit 5h"},
    {"plan", "  t4p plan torch --profile pi3-py313"},
    {"deploy", "  t4p deploy pi@raspberrypi --profile pi3-py313"},
    {"lock", "  t4p lock numpy -p pi3-py313 && t4p build numpy -p pi3-py313 --locked"},
    {"audit", "  t4p audit some.whl --profile pizerow-py311"},
    {"test",
     "  t4p test some.whl --profile pi3-py313\n  t4p test some.whl --profile pi3-py313 --on pi@raspberrypi"},
    {"new", "  t4p new profile myboard --from-ssh pi@raspberrypi\n  t4p new recipe --from-pypi regex"},
    {"logs", "  t4p logs --follow\n  t4p logs torch/python-wheel"},
    {"shell", "  t4p shell\n  t4p shell numpy/test --profile pi3-py313"},
    {"index", "  t4p index dist && python3 -m http.server --directory dist"},
    {"clean", "  t4p clean --older-than 30d"}};

template <typename Amount>
void add_amount(CLI::App& command, const std::string& name, std::optional<Amount>& amount,
                std::optional<Amount> (*parse)(const std::string&), const std::string& example,
                const std::string& description) {
  const auto assign = [=, &amount](const std::string& text) {
    amount = parse(text);
    if (!amount)
      throw Error(ExitCode::bad_input,
                  fmt::format("{} takes a number and a unit, such as {}, not '{}'", name, example, text));
  };
  command.add_option_function<std::string>(name, assign, description)->type_name(example);
}

CLI::Option& add_profile(CLI::App& command, std::string& profile) {
  return *command.add_option("-p,--profile", profile, "A profile's name, or its file");
}

void add_host(CLI::App& command, const std::string& name, std::string& host, const std::string& description) {
  command.add_option(name, host, description)->type_name("[USER@]HOST")->check([](const std::string& text) {
    return text.empty() ? "the host's name is empty" : "";
  });
}

void add_settings(CLI::App& command, ProjectOptions& options) {
  command.add_option("--set", options.settings, "Set a variable")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_variables(CLI::App& command, ProjectOptions& options) {
  add_settings(command, options);
  command.add_option("--variant", options.variant, "Only this variant of the recipes that have several");
  command.add_option("--accel", options.accel, "off: plain emulation, no native tools and no compiler cache")
      ->check(CLI::IsMember({"on", "off"}));
}

void add_refresh(CLI::App& command, ProjectOptions& options) {
  command.add_flag("--refresh", options.run.refresh, "Take newer packages, and moved branches and tags");
}

void add_build_options(CLI::App& command, BuildOptions& options) {
  constexpr int max_jobs = 4096;
  ProjectOptions& project = options.project;
  command.add_option(
      "recipes", project.recipes,
      "Recipes, pip requirements, directories or archives; by default the profile's own recipes");
  const auto add_list = [&](const char* name, Strings& values, const char* type, const char* description) {
    command.add_option(name, values, description)->type_name(type)->allow_extra_args(false);
  };
  add_list("-r,--requirement", project.resolver.requirement_files, "FILE",
           "A requirements file, pyproject.toml or pylock.toml");
  add_list("-c,--constraint", project.resolver.constraint_files, "FILE", "A file that only limits versions");
  command
      .add_option("--index-url", project.resolver.index_url,
                  "The index for requirements; by default the profile's, or PyPI")
      ->type_name("URL");
  add_list("--extra-index-url", project.resolver.extra_index_urls, "URL", "A further index; may be repeated");
  command.add_option("-p,--profile", options.profiles, "A profile's name, or its file; may be repeated")
      ->required()
      ->allow_extra_args(false);
  add_variables(command, project);
  add_refresh(command, project);
  command
      .add_option("-o,--out", project.run.output_directory,
                  "Results go to DIR/<profile>/; DIR is dist by default")
      ->type_name("DIR");
  command.add_option("-j,--jobs", project.run.jobs, "By default as many as cores and memory allow")
      ->check(CLI::Range(1, max_jobs));
  command.add_flag("-k,--keep-going", project.run.keep_going,
                   "After a failure, run the steps that do not depend on it");
  command.add_flag("--locked", project.locked, "Take exactly what the lock file pins")->excludes("--refresh");
  command.add_option("--lock-file", project.lock_file, "By default <profile>.lock")->type_name("FILE");
  command
      .add_option("--snapshot", project.snapshot,
                  "An archive that has the packages which have left the mirror")
      ->type_name("URL")
      ->envname("T4P_SNAPSHOT");
  command.add_flag("--manylinux", project.manylinux, "Add a manylinux tag where a wheel meets that policy");
  command
      .add_option_function<std::string>(
          "--cache", [&project](const auto& url) { project.run.cache = remote::parse_cache(url); },
          "Share compiled objects through a directory, or an http:// or redis:// server")
      ->type_name("URL")
      ->envname("T4P_CACHE");
  command
      .add_option_function<std::string>(
          "--workers", [&project](const auto& list) { project.run.workers = remote::parse_workers(list); },
          "Compile on these machines too, over SSH")
      ->type_name("[USER@]HOST[/JOBS],...")
      ->envname("T4P_WORKERS");
}

void add_wheel_options(CLI::App& command, WheelOptions& options) {
  command.add_option("wheels", options.wheels, "Wheel files")->required();
  add_profile(command, options.project.profile).required();
  add_variables(command, options.project);
  add_refresh(command, options.project);
  command.add_option(
      "--recipe", options.recipe,
      "The recipe whose tests, packages and audit settings apply; by default the one of the wheel's name");
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "t4p " T4P_VERSION);
    app_.require_subcommand(1);
    add_build_commands();
    add_wheel_commands();
    add_inspection_commands();
    add_new_commands();
    add_store_commands();
    add_printing_commands();
    for (const auto& [name, example] : examples)
      (name.empty() ? &app_ : app_.get_subcommand(name))->footer("Examples:\n" + example);
  }

  int run(int argc, char** argv) {
    // The scripts in data/completions ask this. The words are an incomplete command, which could not be
    // parsed.
    if (argc > 2 && std::string_view(argv[1]) == "--complete") {
      for (const auto& [word, description] : list_completions(app_, Strings(argv + 2, argv + argc)))
        fmt::print("{}\t{}\n", word, description.substr(0, description.find('\n')));
      return 0;
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (argc > 1 && argv[1][0] != '-' && app_.get_subcommands().empty()) throw_unknown_command(argv[1]);
      return app_.exit(error) == 0 ? 0 : std::to_underlying(ExitCode::bad_input);
    }
    const CLI::App* selected = &app_;
    while (!handlers_.contains(selected) && !selected->get_subcommands().empty())
      selected = selected->get_subcommands().front();
    return handlers_.contains(selected) ? handlers_.at(selected)()
                                        : 0;  // The others print while they are parsed.
  }

 private:
  template <typename Options>
  std::pair<CLI::App&, Options&> add_command(CLI::App& parent, const std::string& name,
                                             const std::string& description,
                                             ExitCode (*run_command)(const Options&)) {
    CLI::App& command = *parent.add_subcommand(name, description);
    const auto options = std::make_shared<Options>();
    handlers_[&command] = [options, run_command]() -> int {
      if constexpr (std::same_as<Options, BuildOptions>) {
        if (options->time_limit) stop_after(*options->time_limit);
        if (options->profiles.size() > 1) return run_for_each_profile(*options, run_command);
        options->project.profile = options->profiles.front();
      }
      return std::to_underlying(run_command(*options));
    };
    // Every command accepts it, so that scripts can always pass it.
    bool* offline = &unused_offline_;
    if constexpr (requires { options->project; }) offline = &options->project.run.offline;
    command.add_flag("--offline", *offline, "Use only what the store holds");
    if constexpr (requires { options->json; })
      command.add_flag("--json", options->json, "Print one JSON object");
    return {command, *options};
  }

  void add_build_commands() {
    const auto build =
        add_command(app_, "build", "Build, audit and test wheels for a board", run_build_command);
    for (const auto& [command, options] :
         {build, add_command(app_, "plan", "Show what build would do, and change nothing", run_plan_command),
          add_command(app_, "fetch", "Download all that a build needs, for a later --offline",
                      run_fetch_command),
          add_command(app_, "lock", "Pin commits, images and packages in a file, for --locked",
                      run_lock_command)}) {
      add_build_options(command, options);
    }
    add_amount(build.first, "--time-limit", build.second.time_limit, parse_duration, "5h",
               "Stop after this time; the same command resumes from there");

    auto [check, check_options] =
        add_command(app_, "check", "Validate profiles and recipes", run_check_command);
    check.add_option("files", check_options.files,
                     "YAML files; by default every one that a name can stand for");
    add_command(app_, "list", "List the profiles and recipes", run_list_command);
  }

  void add_wheel_commands() {
    auto [audit, audit_options] =
        add_command(app_, "audit", "Check that wheels suit a board", run_audit_command);
    add_wheel_options(audit, audit_options);
    auto [test, test_options] = add_command(
        app_, "test", "Install and run wheels on the emulated board, or on the real one", run_test_command);
    add_wheel_options(test, test_options);
    add_host(test, "--on", test_options.host, "Run on that machine, over SSH");
    auto [deploy, deploy_options] = add_command(
        app_, "deploy", "Install a wheelhouse into a venv on a board, over SSH", run_deploy_command);
    add_host(deploy, "host", deploy_options.host, "The board");
    deploy.get_option("host")->required();
    add_profile(deploy, deploy_options.profile).description("By default that of the only wheelhouse");
    deploy.add_option("-o,--out", deploy_options.output_directory, "As in the build")->type_name("DIR");
    deploy
        .add_option("--venv", deploy_options.environment, "The venv's path on the board; by default ~/venv")
        ->type_name("PATH");

    auto [index, index_options] = add_command(
        app_, "index", "Write a package index and a page for each build in a directory", run_index_command);
    index.add_option("directory", index_options.directory, "The --out of a build")->required();
  }

  void add_inspection_commands() {
    auto [logs, logs_options] = add_command(app_, "logs", "Print a step's log", run_logs_command);
    logs.add_option("step", logs_options.step, "A step's id; by default the one that failed or ran last");
    logs.add_flag("-f,--follow", logs_options.follow, "Keep printing while the step runs");
    add_profile(logs, logs_options.profile);

    auto [status, status_options] =
        add_command(app_, "status", "Show the steps of the last build", run_status_command);
    add_profile(status, status_options.profile);
    status.add_flag("--cpu", status_options.cpu, "Show each step's CPU time by program, emulated and native");

    auto [shell, shell_options] =
        add_command(app_, "shell", "Open a shell where a step runs", run_shell_command);
    shell.add_option("step", shell_options.step, "A step's id; by default the one that failed");
    add_profile(shell, shell_options.project.profile);
    add_variables(shell, shell_options.project);
    shell.add_flag("--locked", shell_options.project.locked, "As in the build");
    shell
        .add_option("--save-patch", shell_options.patch,
                    "Where edits of the source go; by default <recipe>.patch")
        ->type_name("FILE");

    auto [doctor, doctor_options] = add_command(
        app_, "doctor", "Try what a build needs, and say how to get what is missing", run_doctor_command);
    add_profile(doctor, doctor_options.profile);
  }

  void add_new_commands() {
    auto& parent = *app_.add_subcommand("new", "Write a first profile or recipe")->require_subcommand(1);
    auto [profile, profile_options] = add_command(
        parent, "profile", "Write profiles/NAME.yaml from a board's report", run_new_profile_command);
    profile.add_option("name", profile_options.name)->required();
    auto& board = *profile.add_option_group("Board")->require_option(1);
    add_host(board, "--from-ssh", profile_options.host, "Ask that machine");
    board.add_option("--from-report", profile_options.report, "Read what the script printed there")
        ->type_name("FILE");
    add_command(parent, "script", "Print the script that makes a board's report", run_new_script_command);

    auto [recipe, recipe_options] = add_command(
        parent, "recipe", "Write recipes/NAME.yaml from a Python project's source", run_new_recipe_command);
    recipe.add_option("name", recipe_options.name, "By default the project's own");
    add_profile(recipe, recipe_options.project.profile)
        .description("The profile whose suite, Python and index apply");
    add_settings(recipe, recipe_options.project);
    auto& origin = *recipe.add_option_group("Source")->require_option(1);
    const auto add_origin = [&origin, source = &recipe_options.source](const std::string& name,
                                                                       config::Source::Kind kind,
                                                                       const std::string& description) {
      return origin.add_option_function<std::string>(
          name, [=](const auto& text) { *source = {.kind = kind, .origin = text}; }, description);
    };
    add_origin("--from-path", config::Source::Kind::path, "A directory")->type_name("DIR");
    add_origin("--from-debian", config::Source::Kind::debian, "A Debian source package")->type_name("NAME");
    add_origin("--from-pypi", config::Source::Kind::pypi, "A project in pip's index")
        ->type_name("NAME[==VERSION]");
    origin.add_option("--from-build", recipe_options.package, "A package of the latest wheelhouse, to amend")
        ->type_name("NAME");
  }

  void add_store_commands() {
    auto& parent =
        *app_.add_subcommand("store", "Move the store from one CI job to the next")->require_subcommand(1);
    auto [export_command, export_options] = add_command(
        parent, "export", "Write it into one archive, unfinished work included", run_export_command);
    export_command.add_option("archive", export_options.archive)->required();
    add_amount(export_command, "--max-size", export_options.max_size, parse_size, "8G",
               "The size limit, before compression");
    auto [import_command, import_options] =
        add_command(parent, "import", "Add an archive's content to it", run_import_command);
    import_command.add_option("archive", import_options.archive)->required();

    auto [clean, clean_options] =
        add_command(app_, "clean", "Show the store's size, and prune it", run_clean_command);
    add_amount(clean, "--older-than", clean_options.limits.age, parse_duration, "30d",
               "Remove what was not used for this time");
    add_amount(clean, "--max-size", clean_options.limits.size, parse_size, "20G",
               "Remove what was least recently used, down to this size");
    clean.add_flag("--all", clean_options.limits.all, "Remove all that no running build uses");

    auto [worker, worker_options] = add_command(
        app_, "worker", "Compile for another machine's build, which calls this over SSH", run_worker_command);
    worker.add_option("--suite", worker_options.suite, "The board's Debian release")->required();
    worker.add_option("--architecture", worker_options.architecture, "The board's Debian architecture")
        ->required();
    worker.add_option("--compiler", worker_options.compiler)->group("");
    worker.add_option("--step", worker_options.step_job_count)->group("");
    worker.add_flag("--refresh", worker_options.project.run.refresh, "Take a newer compiler");
  }

  void add_printing_commands() {
    const auto add_printer = [&](const std::string& name, const std::string& description,
                                 const Strings& kinds,
                                 const std::function<std::string(const std::string&)>& render) {
      app_.add_subcommand(name, description)
          ->add_option_function<std::string>("kind",
                                             [render](const auto& kind) { fmt::print("{}", render(kind)); })
          ->required()
          ->check(CLI::IsMember(kinds));
    };
    add_printer("schema", "Print the JSON Schema of a profile or a recipe", {"profile", "recipe"},
                config::render_json_schema);
    add_printer("completion", "Print a shell's completions", {"bash", "fish", "zsh"},
                [](const std::string& shell) {
                  return read_file(get_share_directory() / "data/completions" / ("t4p." + shell));
                });
    app_.add_subcommand("manual", "Print the man page")->callback([this] {
      fmt::print("{}", render_man_page(app_));
    });
  }

  [[noreturn]] void throw_unknown_command(const std::string& typed) const {
    Strings names;
    for (const auto* command : app_.get_subcommands({})) names.push_back(command->get_name());
    throw Error(ExitCode::bad_input, "unknown command '" + typed + "'", suggest(typed, names));
  }

  CLI::App app_{"Builds Python wheels for other boards, at native compiler speed.", "t4p"};
  std::map<const CLI::App*, std::function<int()>> handlers_;
  bool unused_offline_ = false;
};

}  // namespace

int run_command_line(int argc, char** argv) {
  return CommandLine().run(argc, argv);
}

}  // namespace t4p::cli
