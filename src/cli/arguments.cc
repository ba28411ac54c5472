#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "base/log.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/completion_script.h"
#include "cli/terminal.h"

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
  app.add_option_function<std::string>("--output", set_output, "The form of what is printed")
      ->check(CLI::IsMember({"table", "csv", "jsonl"}))
      ->option_text("table|csv|jsonl");
}

void AddUi(CLI::App& app, Arguments& arguments) {
  // A flag, so that `--ui job.sql` does not take the file for its address.
  const auto check = [&](const std::string& text) {
    arguments.ui = web::ListenAddress::Parse(text);
    return arguments.ui ? "" : "write --ui=HOST:PORT, such as --ui=0.0.0.0:8470";
  };
  app.add_flag("--ui{127.0.0.1:8470}")
      ->description("Serve the dashboard, /metrics, /healthz and /readyz; --ui=HOST:PORT elsewhere")
      ->check(CLI::Validator(check, ""));
}

void AddStopTimeout(CLI::App& app, Arguments& arguments) {
  const auto set = [&](const std::string& text) {
    // Flink reads a bare number as milliseconds, which nobody means here.
    const Result<Duration> timeout = ParseDuration(ParseInteger(text) ? text + "s" : text);
    if (!timeout.ok()) throw CLI::ValidationError("--stop-timeout", timeout.status().message());
    arguments.stop_timeout = *timeout;
  };
  app.add_option_function<std::string>(
         "--stop-timeout", set, "After a signal, how long to try a last commit (default: 90s)")
      ->type_name("DURATION");
}

void AddSessionOptions(CLI::App& app, Arguments& arguments) {
  EnvironmentSettings& environment = arguments.environment;
  app.add_flag("--catch-up", environment.catch_up,
               "Read what the sources hold now, commit and exit; the next run goes on from there");
  auto* fresh = app.add_flag("--fresh", environment.fresh, "Start over instead of resuming");
  auto* append = app.add_flag(
      "--append", environment.append,
      "Start what has no position from its startup mode, even if the table may have its rows");
  app.add_flag("--resume", environment.resume,
               "Take a changed query for an edit, which goes on from the earlier one's position")
      ->excludes(fresh, append);
  app.add_flag("--discard-state", environment.discard_state,
               "Go on from the positions with empty state, where the stored state no longer fits");
  app.add_flag(
      "--drain", environment.drain,
      "Catch up, and end the input for good: every window fires and every partition commits");
  AddRepeated(app, "--var", "Replace ${NAME} in string literals; NAME alone reads the environment",
              [&](const std::string& text) { AddVariable(text, arguments); })
      ->type_name("NAME[=VALUE]");
  AddRepeated(app, "-D", "A setting; SET in a script beats it", [&](const std::string& text) {
    AddSetting(text, arguments);
  })->type_name("KEY=VALUE");
  app.add_option("--conf", arguments.config_path,
                 "A flink-conf.yaml or config.yaml, or its directory (default: FLINK_CONF_DIR)")
      ->type_name("PATH");
  const auto set_log = [](const std::string& name) {
    if (name == "json") UseJsonLog();
  };
  app.add_option_function<std::string>("--log-format", set_log, "The form of standard error")
      ->check(CLI::IsMember({"text", "json"}))
      ->trigger_on_parse()
      ->option_text("text|json");
  AddHomeAndOutput(app, arguments);
}

void AddCluster(CLI::App& app, Arguments& arguments) {
  std::optional<ClusterSettings>& settings = arguments.environment.cluster;
  auto* cluster = app.add_flag_callback(
      "--cluster", [&] { settings = ClusterSettings{.command = "/proc/self/exe"}; },
      "Run INSERTs on the Flink cluster that 'execution.target' names");
  app.add_flag_callback(
         "--detach",
         [&] {
           if (settings) settings->detach = true;
         },
         "With --cluster: exit once the streaming jobs run there")
      ->needs(cluster);
}

void AddWorkerCommand(CLI::App& app, WorkerRole& role) {
  app.group("");
  app.add_option("--flink-job", role.flink_job_id)->required();
  app.add_option("--tasks", role.task_count)->required()->check(CLI::PositiveNumber);
  app.add_option("--task", role.task)->check(CLI::NonNegativeNumber);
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
  AddCluster(app, arguments);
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
  AddUi(app, arguments);
  AddStopTimeout(app, arguments);
}

void AddHistoryCommand(CLI::App& app, Arguments& arguments) {
  app.add_option("JOB", arguments.job, "A job's id or name (default: all)")->type_name("");
  app.add_option("-n,--limit", arguments.limit, "How many of the latest commits (default: 20)")
      ->check(CLI::PositiveNumber)
      ->option_text("COUNT");
  AddHomeAndOutput(app, arguments);
}

}  // namespace

std::variant<Arguments, int> ParseArguments(int argc, const char* const* argv) {
  using Command = Arguments::Command;
  Arguments arguments;
  CLI::App app("Runs Flink SQL ingestion scripts, exactly once, with no cluster.", "inlet");
  app.set_version_flag("--version", "inlet " + Version());
  app.require_subcommand(1);
  CLI::App& run = AddCommand(app, "run",
                             "Run scripts. Streaming jobs go on until SIGINT or SIGTERM, "
                             "and the next run resumes them",
                             Command::kRun, arguments);
  AddScriptCommand(run, arguments);
  AddUi(run, arguments);
  AddStopTimeout(run, arguments);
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
  AddHistoryCommand(AddCommand(app, "history", "List recent commits: offsets, rows and files",
                               Command::kHistory, arguments),
                    arguments);
  const CLI::App* completion = app.add_subcommand(
      "completion", "Print a script that completes this command in bash and zsh");
  AddCommand(app, "reference", "Print every setting, option and function", Command::kReference,
             arguments);
  AddWorkerCommand(AddCommand(app, "worker", "Serve the Flink subtask that started it",
                              Command::kWorker, arguments),
                   arguments.worker);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ExtrasError& error) {
    // This error repeats the arguments that were not expected.
    app.exit(CLI::ExtrasError(MaskScript(error.what()), CLI::ExitCodes::ExtrasError));
    return kWrongUsage;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  if (!completion->parsed()) return arguments;
  fmt::print("{}", CompletionScript(app));
  return 0;
}

arrow::Result<TableEnvironment> MakeEnvironment(const Arguments& arguments) {
  EnvironmentSettings settings = arguments.environment;
  std::string path = arguments.config_path;
  const char* directory = std::getenv("FLINK_CONF_DIR");
  const bool only_reports = arguments.command == Arguments::Command::kStatus ||
                            arguments.command == Arguments::Command::kHistory;
  if (settings.cluster) {
    ARROW_ASSIGN_OR_RAISE(const std::string flinks_own, FindFlinkConfiguration());
    ARROW_RETURN_NOT_OK(settings.configuration.Load(flinks_own));
  } else if (path.empty() && directory != nullptr && !only_reports) {
    path = directory;
  }
  if (!path.empty()) ARROW_RETURN_NOT_OK(settings.configuration.Load(path));
  for (const std::string& defaults : arguments.defaults_paths) {
    ARROW_RETURN_NOT_OK(settings.configuration.LoadClientDefaults(defaults));
  }
  for (const auto& [key, value] : arguments.settings) settings.configuration.Set(key, value);
  return TableEnvironment::Create(settings);
}

arrow::Result<std::unique_ptr<web::Dashboard>> StartDashboard(const Arguments& arguments,
                                                              const TableEnvironment& environment) {
  if (!arguments.ui) return std::unique_ptr<web::Dashboard>();
  return web::Dashboard::Start(environment, *arguments.ui);
}

}  // namespace inlet
