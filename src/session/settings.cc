#include "session/settings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "cluster/submit/flink_command.h"
#include "connectors/files/files_connector.h"
#include "connectors/refused_rows.h"
#include "planner/planner.h"
#include "runtime/job_options.h"
#include "security/kerberos_login.h"
#include "sql/parser.h"
#include "storage/storage_router.h"

namespace inlet {

const Option<std::string> kSqlDialect{{.name = "table.sql-dialect",
                                       .default_value = "default",
                                       .choices = {"default", "hive"},
                                       .help = "The dialect of the statements that follow."}};
const Option<bool> kDmlSync{
    {.name = "table.dml-sync",
     .default_value = "false",
     .help = "In the shell and the library, whether an INSERT waits for its job to end."}};

namespace {

const Option<std::string> kCheckpointMode{{.name = "execution.checkpointing.mode",
                                           .choices = {"EXACTLY_ONCE", "AT_LEAST_ONCE"},
                                           .help = "Either gives exactly once."}};

/// Keys, and prefixes of keys, that tune what Inlet does not have.
// clang-format off
constexpr std::string_view kWithoutEffect[] = {
    "akka.", "blob.", "classloader.", "client.", "cluster.", "containerized.", "deployment.",
    "env.", "execution.attached", "execution.batch", "execution.buffer-timeout",
    "execution.checkpointing.aligned-checkpoint-timeout",
    "execution.checkpointing.alignment-timeout",
    "execution.checkpointing.checkpoints-after-tasks-finish", "execution.checkpointing.cleaner.",
    "execution.checkpointing.create-subdir", "execution.checkpointing.data-inline-threshold",
    "execution.checkpointing.externalized-checkpoint-retention",
    "execution.checkpointing.file-merging.", "execution.checkpointing.incremental",
    "execution.checkpointing.interval-during-backlog", "execution.checkpointing.local-backup.",
    "execution.checkpointing.max-concurrent-checkpoints", "execution.checkpointing.num-retained",
    "execution.checkpointing.prefer-checkpoint-for-recovery",
    "execution.checkpointing.savepoint-dir", "execution.checkpointing.snapshot-compression",
    "execution.checkpointing.storage", "execution.checkpointing.timeout",
    "execution.checkpointing.tolerable-failed-checkpoints", "execution.checkpointing.unaligned",
    "execution.checkpointing.write-buffer-size", "execution.job-listeners", "execution.max-",
    "execution.min-idle-state-retention", "execution.periodic-watermarks-interval",
    "execution.planner", "execution.result-mode", "execution.savepoint-restore-mode",
    "execution.savepoint.ignore-unclaimed-state", "execution.shutdown-on-attached-exit",
    "execution.state-recovery.claim-mode", "execution.state-recovery.from-local",
    "execution.state-recovery.ignore-unclaimed-state", "execution.time-characteristic",
    "fs.allowed-fallback-filesystems", "fs.output.always-create-directory", "fs.overwrite-files",
    "heartbeat.", "high-availability", "historyserver.", "hive.", "io.", "jobmanager.",
    "kubernetes.", "mapred.", "mapreduce.", "metrics.", "pekko.", "pipeline.auto-generate-uids",
    "pipeline.classpaths", "pipeline.closure-cleaner-level",
    "pipeline.force-", "pipeline.generic-types", "pipeline.global-job-parameters",
    "pipeline.jars", "pipeline.max-parallelism", "pipeline.object-reuse",
    "pipeline.operator-chaining", "pipeline.time-characteristic", "pipeline.watermark-alignment.",
    "python.", "queryable-state.", "resourcemanager.", "rest.",
    "restart-strategy.exponential-delay.jitter-factor", "security.delegation.",
    "security.kerberos.access.", "security.kerberos.fetch.", "security.kerberos.login.contexts",
    "security.kerberos.relogin.", "security.kerberos.tokens.", "security.ssl.", "slot",
    "sql-client.", "sql-gateway.", "state.backend", "state.changelog.",
    "state.checkpoint-storage", "state.checkpoints.create-subdir",
    "state.checkpoints.num-retained", "state.savepoints.", "state.storage.", "table.display.",
    "table.dynamic-table-options.enabled", "table.exec.async-lookup.", "table.exec.deduplicate.",
    "table.exec.disabled-operators", "table.exec.legacy-transformation-uids",
    "table.exec.rank.", "table.exec.resource.",
    "table.exec.shuffle-mode", "table.exec.simplify-operator-name-enabled",
    "table.exec.sink.keyed-shuffle", "table.exec.sink.rowtime-inserter",
    "table.exec.sort.async-merge-enabled", "table.exec.sort.max-num-file-handles",
    "table.exec.spill-compression.", "table.exec.uid.",
    "table.generated-code.", "table.optimizer.", "table.planner", "task.cancellation.",
    "taskmanager.", "web.", "yarn.", "zookeeper."};
// clang-format on

/// Decides what becomes of a key that no module declares.
Status ReviewUndeclared(const std::string& key, const Status& unknown,
                        std::vector<std::string>& without_effect) {
  if (key.starts_with("inlet.")) return unknown;
  if (std::ranges::any_of(kWithoutEffect, [&](auto prefix) { return key.starts_with(prefix); })) {
    without_effect.push_back(key);
  } else {
    LogWarning("{}", unknown.message());
  }
  return Status::OK();
}

Status RefuseSavepoint(const std::string& key, const Properties::Entry& entry) {
  if (CanonicalKey(key) != cluster::kSavepoint.name || entry.value.empty()) return Status::OK();
  return ErrorAt(entry.key_span,
                 "setting '{}' is not supported: Flink's savepoints cannot be read, and a job "
                 "resumes from its own checkpoint by itself. To take over from Flink, stop its job "
                 "with a savepoint, remove the setting, and start where that job ended, as "
                 "'scan.startup.mode' = 'group-offsets' does for Kafka",
                 key);
}

Status RefuseUnsetVariable(const std::string& key, const Properties::Entry& entry) {
  // Hadoop's settings have variables of their own.
  const std::string name =
      key.starts_with("flink.hadoop.") ? "" : sql::FindUnsetVariable(entry.value);
  if (name.empty()) return Status::OK();
  return ErrorAt(entry.value_span,
                 "setting '{0}': variable {1} has no value; in a script, give it with --var "
                 "{1}=VALUE; in a settings file or after -D, write the value in its place",
                 key, name);
}

Status CheckValues(const Properties& settings) {
  ARROW_RETURN_NOT_OK(JobOptions::Make(settings));
  ARROW_RETURN_NOT_OK(SessionTimeZone(settings));
  ARROW_RETURN_NOT_OK(IsBatchMode(settings));
  ARROW_RETURN_NOT_OK(settings.Find(kCheckpointMode));
  ARROW_RETURN_NOT_OK(settings.Get(kDmlSync));
  return settings.Get(kSqlDialect).status();
}

}  // namespace

const OptionList& AllSettings() {
  static const OptionList all = [] {
    OptionList list = {&kSqlDialect,        &kDmlSync,        &kDeadLetterPath,
                       &kDeadLetterRefused, &kCheckpointMode, &cluster::kTarget,
                       &cluster::kSavepoint};
    for (const OptionList& more : {JobSettings(), PlannerSettings(), FilesSettings(),
                                   StorageSettings(), KerberosSettings()}) {
      list.insert(list.end(), more.begin(), more.end());
    }
    return list;
  }();
  return all;
}

std::string CanonicalKey(const std::string& key) {
  for (const OptionSpec* option : AllSettings()) {
    if (std::ranges::count(option->old_names, key) > 0) return option->name;
  }
  return key;
}

Properties WithCanonicalKeys(const Properties& settings) {
  Properties renamed;
  for (const auto& [key, entry] : settings.entries()) {
    renamed.Set(CanonicalKey(key), entry.value, entry.key_span, entry.value_span);
  }
  return renamed;
}

Status ApplySettings(const Properties& changes, Properties& settings, bool on_cluster) {
  Properties next = settings;
  std::vector<std::string> without_effect;
  for (const auto& [key, entry] : changes.entries()) {
    Properties one;
    one.Set(CanonicalKey(key), entry.value, entry.key_span, entry.value_span);
    const Status unknown = one.CheckKeys(AllSettings(), "the session");
    if (!unknown.ok() && settings.GetText(key) != entry.value) {
      ARROW_RETURN_NOT_OK(ReviewUndeclared(key, unknown, without_effect));
    }
    if (unknown.ok()) ARROW_RETURN_NOT_OK(RefuseUnsetVariable(key, entry));
    if (!on_cluster) ARROW_RETURN_NOT_OK(RefuseSavepoint(key, entry));
    if (key == cluster::kTarget.name && settings.GetText(key) != entry.value) {
      without_effect.push_back(key);
    }
    next.Merge(one);
  }
  ARROW_RETURN_NOT_OK(CheckValues(next));
  if (!without_effect.empty() && !on_cluster) {
    LogNotice("without effect in Inlet: {}", fmt::join(without_effect, ", "));
  }
  settings = std::move(next);
  return Status::OK();
}

Result<sql::Dialect> DialectOf(const Properties& settings) {
  ARROW_ASSIGN_OR_RAISE(const std::string dialect, settings.Get(kSqlDialect));
  return dialect == "hive" ? sql::Dialect::kHive : sql::Dialect::kDefault;
}

}  // namespace inlet
