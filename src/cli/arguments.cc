#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "base/log.h"
#include "base/text.h"

namespace inlet {
namespace {

constexpr int kWrongUsage = 2;

CLI::Option* AddRepeated(CLI::App& app, const std::string& name, const std::string& help,
                         const std::function<void(const std::string&)>& take) {
  return app.add_option_function<std::string>(name, take, help)->trigger_on_parse();
}

void AddVariable(const std::string& text, Arguments& arguments) {
  const size_t equals = text.find('=');
  const char* value = equals != std::string::npos ? &text[equals + 1] : std::getenv(text.c_str());
  if (value == nullptr) {
    throw CLI::ValidationError("--var " + text,
                               "it is not in the environment; export it, or write NAME=value");
  }
  arguments.variables[text.substr(0, equals)] = value;
}

void AddSetting(const std::string& text, Arguments& arguments) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) throw CLI::ValidationError("-D", "write key=value");
  arguments.settings.emplace_back(Trim(text.substr(0, equals)), text.substr(equals + 1));
}

void AddHomeAndOutput(CLI::App& app, Arguments& arguments) {
  app.add_option("--home", arguments.environment.home,
                 "The embedded catalog, its warehouse and the list of jobs "
                 "(default: INLET_HOME, else .inlet)")
      ->type_name("DIR");
  const auto set_output = [&](const std::string& name) {
    arguments.output = name == "csv"     ? OutputFormat::kCsv
                       : name == "jsonl" ? OutputFormat::kJsonLines
                                         : OutputFormat::kTable;
  };
  app.add_option_function<std::string>("--output", set_output, "The form of results and of status")
      ->check(CLI::IsMember({"table", "csv", "jsonl"}))
      ->option_text("table|csv|jsonl");
}

void AddSessionOptions(CLI::App& app, Arguments& arguments) {
  EnvironmentSettings& environment = arguments.environment;
  app.add_flag("--catch-up", environment.catch_up,
               "Read what the sources hold now, commit and exit; the next run goes on from there");
  auto* fresh = app.add_flag("--fresh", environment.fresh, "Start over instead of resuming");
  app.add_flag("--append", environment.append,
               "With --fresh: even into a table that still holds the job's rows")
      ->needs(fresh);
  AddRepeated(app, "--var", "Replace ${NAME} in string literals; NAME alone reads the environment",
              [&](const std::string& text) { AddVariable(text, arguments); })
      ->type_name("NAME[=VALUE]");
  AddRepeated(app, "-D", "A setting; SET in a script beats it", [&](const std::string& text) {
    AddSetting(text, arguments);
  })->type_name("KEY=VALUE");
  app.add_option("--conf", arguments.config_path,
                 "A flink-conf.yaml or config.yaml, or its directory (default: FLINK_CONF_DIR)")
      ->type_name("PATH");
  AddHomeAndOutput(app, arguments);
}

CLI::App& AddCommand(CLI::App& app, const std::string& name, const std::string& help,
                     Arguments::Command command, Arguments& arguments) {
  return *app.add_subcommand(name, help)->callback([&, command] { arguments.command = command; });
}

void AddScriptCommand(CLI::App& app, Arguments& arguments) {
  app.add_option("FILE", arguments.files, "Flink SQL scripts, taken in order as one")
      ->required()
      ->type_name("");
  AddSessionOptions(app, arguments);
}

// Takes the arguments of Flink's sql-client.sh.
void AddShellCommand(CLI::App& app, Arguments& arguments) {
  app.add_option("MODE")
      ->description("As in sql-client.sh; the only mode is embedded")
      ->check(CLI::IsMember({"embedded"}))
      ->option_text("embedded");
  const auto add_files = [&](const char* name, std::vector<std::string>& paths, const char* help) {
    AddRepeated(app, name, help, [&paths](const std::string& path) {
      paths.push_back(path);
    })->type_name("FILE");
  };
  add_files("-f,--file", arguments.files, "Run a script as `inlet run` does, and exit");
  add_files("-i,--init", arguments.init_files, "A script to run first");
  add_files("-d,--defaults,-e,--environment", arguments.defaults_paths,
            "A sql-client-defaults.yaml, with catalogs and settings");
  app.add_option("--history", arguments.history_path,
                 "Where statements are remembered (default: ~/.inlet_history)")
      ->type_name("FILE");
  AddRepeated(app, "-j,--jar,-l,--library,-s,--session", "Accepted, and without effect",
              [](const std::string& value) { LogNotice("without effect in Inlet: {}", value); })
      ->type_name("");
  AddSessionOptions(app, arguments);
}

}  // namespace

std::variant<Arguments, int> ParseArguments(int argc, const char* const* argv) {
  using Command = Arguments::Command;
  Arguments arguments;
  CLI::App app("Runs Flink SQL ingestion scripts, exactly once, with no cluster.", "inlet");
  app.set_version_flag("--version", "inlet " + Version());
  app.require_subcommand(1);
  AddScriptCommand(AddCommand(app, "run",
                              "Run scripts. Streaming jobs go on until SIGINT or SIGTERM, "
                              "and the next run resumes them",
                              Command::kRun, arguments),
                   arguments);
  AddShellCommand(AddCommand(app, "sql", "An interactive shell", Command::kShell, arguments),
                  arguments);
  AddScriptCommand(
      AddCommand(app, "check", "Find every mistake and try each connection, changing nothing",
                 Command::kCheck, arguments),
      arguments);
  AddHomeAndOutput(
      AddCommand(app, "status", "Show each job: positions, lag, watermark, and why partitions wait",
                 Command::kStatus, arguments),
      arguments);
  AddCommand(app, "reference", "Print every setting, option and function", Command::kReference,
             arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  return arguments;
}

arrow::Result<TableEnvironment> MakeEnvironment(const Arguments& arguments) {
  EnvironmentSettings settings = arguments.environment;
  std::string path = arguments.config_path;
  const char* directory = std::getenv("FLINK_CONF_DIR");
  if (path.empty() && directory != nullptr && arguments.command != Arguments::Command::kStatus) {
    path = directory;
  }
  if (!path.empty()) ARROW_RETURN_NOT_OK(settings.configuration.Load(path));
  for (const std::string& defaults : arguments.defaults_paths) {
    ARROW_RETURN_NOT_OK(settings.configuration.LoadClientDefaults(defaults));
  }
  for (const auto& [key, value] : arguments.settings) settings.configuration.Set(key, value);
  return TableEnvironment::Create(settings);
}

}  // namespace inlet
