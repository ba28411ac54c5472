#include "cluster/submit/flink_command.h"

#include <unistd.h>

#include <algorithm>

#include "base/environment.h"
#include "base/secrets.h"
#include "base/text.h"
#include "runtime/attempt_spec.h"

namespace inlet::cluster {

const Option<std::string> kTarget{
    {.name = "execution.target",
     .default_value = "remote",
     .choices = {"remote", "yarn-per-job", "yarn-application", "yarn-session",
                 "kubernetes-application", "kubernetes-session"},
     .help = "Where `--cluster` runs a job. Without that flag it has no effect."}};
const Option<std::string> kSavepoint{
    {.name = "execution.state-recovery.path",
     .old_names = {"execution.savepoint.path"},
     .help =
         "With `--cluster`: a savepoint that Flink took of this job. Otherwise it is refused."}};

namespace {

/// Flink's checkpoints hold nothing that a commit waits for, so quick ones would be wasted.
constexpr Duration kShortestFlinkInterval = std::chrono::seconds(10);

bool IsForFlink(const std::string& key, const std::string& value) {
  constexpr std::string_view kNotPassed[] = {"execution.attached",
                                             "execution.target",
                                             "execution.runtime-mode",
                                             "execution.savepoint.",
                                             "execution.state-recovery.",
                                             "inlet.",
                                             "pipeline.classpaths",
                                             "pipeline.jars",
                                             "sink.",
                                             "sql-client.",
                                             "table."};
  return !HoldsSecret(key, value) &&
         std::ranges::none_of(kNotPassed, [&](auto prefix) { return key.starts_with(prefix); });
}

bool IsProgram(const std::filesystem::path& path) {
  std::error_code ignored;
  return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, ignored);
}

Result<std::filesystem::path> FindFlinkProgram() {
  if (const auto home = FindEnvironment("FLINK_HOME")) {
    const std::filesystem::path program = std::filesystem::path(*home) / "bin/flink";
    if (IsProgram(program)) return program;
    return Error("FLINK_HOME is {}, which has no bin/flink; set it to the folder of Flink 1.20",
                 *home);
  }
  for (const std::filesystem::path folder : SplitText(FindEnvironment("PATH").value_or(""), ':')) {
    if (IsProgram(folder / "flink")) return std::filesystem::canonical(folder / "flink");
  }
  return Error(
      "--cluster needs Flink 1.20's command, but FLINK_HOME is not set and no `flink` is on the "
      "PATH; set FLINK_HOME, or leave --cluster out to run on this machine");
}

}  // namespace

Result<FlinkHome> FlinkHome::Find() {
  ARROW_ASSIGN_OR_RAISE(const std::filesystem::path program, FindFlinkProgram());
  const std::string own = program.parent_path().parent_path() / "conf";
  return FlinkHome{program, FindEnvironment("FLINK_CONF_DIR").value_or(own)};
}

Result<FlinkCommand> FlinkCommand::Make(FlinkHome home, const Properties& own_settings,
                                        const Properties& settings, bool detaches) {
  FlinkCommand command;
  command.home_ = std::move(home);
  command.detaches_ = detaches;
  ARROW_ASSIGN_OR_RAISE(command.target_, settings.Get(kTarget));
  ARROW_ASSIGN_OR_RAISE(command.savepoint_, settings.Find(kSavepoint));
  if (command.target_ == "yarn-session" && !settings.GetText("yarn.application.id")) {
    return ErrorAt(settings.SpanOf(kTarget),
                   "'yarn-session' needs the session's id in 'yarn.application.id'");
  }
  command.java_home_ =
      own_settings.GetText("env.java.home").value_or(FindEnvironment("JAVA_HOME").value_or(""));
  for (const auto& [key, entry] : settings.entries()) {
    if (IsForFlink(key, entry.value) && own_settings.GetText(key) != entry.value)
      command.settings_[key] = entry.value;
  }
  return command;
}

std::string FlinkCommand::java() const {
  return java_home_.empty() ? "java" : java_home_ + "/bin/java";
}

std::vector<std::string> FlinkCommand::Words(const JobSpec& spec,
                                             const std::filesystem::path& jar) const {
  const bool is_application = target_.ends_with("-application");
  std::vector<std::string> words = {home_.program, is_application ? "run-application" : "run",
                                    "--target", target_};
  if (detaches_ && !is_application) words.emplace_back("--detached");
  if (savepoint_ && !savepoint_->empty())
    words.insert(words.end(), {"--fromSavepoint", *savepoint_});
  std::map<std::string, std::string> settings = settings_;
  settings["parallelism.default"] = std::to_string(spec.options.parallelism);
  settings["execution.checkpointing.interval"] =
      std::to_string(std::max(spec.options.checkpoint_interval, kShortestFlinkInterval).count());
  // Skipping the state of a job that was not Inlet's would lose its positions without a word.
  settings["execution.state-recovery.ignore-unclaimed-state"] = "false";
  for (const auto& [key, value] : settings) words.push_back(fmt::format("-D{}={}", key, value));
  // Kubernetes uploads a jar only if it is named in this way.
  words.push_back((target_ == "kubernetes-application" ? "local://" : "") + jar.string());
  const bool has_exchange = MakeJobGraph(spec, {}).HasExchange();
  words.insert(words.end(), {spec.id, has_exchange ? "shuffle" : "forward", spec.name});
  return words;
}

std::string FlinkRootCause(std::string_view output) {
  constexpr std::string_view kCause = "Caused by: ";
  constexpr std::string_view kOnlyException = "following exception:";
  if (const size_t cause = output.rfind(kCause); cause != std::string_view::npos) {
    output.remove_prefix(cause + kCause.size());
  } else if (const size_t only = output.rfind(kOnlyException); only != std::string_view::npos) {
    output.remove_prefix(only + kOnlyException.size());
  }
  output = Trim(output.substr(0, std::min(output.find("\n\tat "), output.find("\n\t... "))));
  constexpr size_t kLongest = 1500;
  return std::string(output.substr(output.size() - std::min(output.size(), kLongest)));
}

}  // namespace inlet::cluster
