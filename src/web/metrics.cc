#include "web/metrics.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "inlet/table_environment.h"

namespace inlet::web {
namespace {

std::string Label(std::string_view name, std::string_view value) {
  std::string escaped;
  for (const char c : Excerpt(value, value.size())) {
    if (c == '\\' || c == '"') escaped += '\\';
    escaped += c;
  }
  return fmt::format(R"({}="{}")", name, escaped);
}

class Exposition {
 public:
  /// A name that ends with `_total` is a counter. Values with the same labels, as of a table that
  /// is read twice, add up.
  void Add(const std::string& name, const char* help, const std::string& labels,
           std::optional<double> value) {
    if (!value) return;
    Family& family = families_["inlet_" + name];
    family.help = help;
    family.values[labels] += *value;
  }

  std::string Text() const {
    std::string text;
    for (const auto& [name, family] : families_) {
      text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, family.help,
                          name.ends_with("_total") ? "counter" : "gauge");
      for (const auto& [labels, value] : family.values) {
        text += fmt::format("{}{{{}}} {}\n", name, labels, value);
      }
    }
    return text;
  }

 private:
  struct Family {
    const char* help = "";
    std::map<std::string, double> values;
  };

  std::map<std::string, Family> families_;
};

std::optional<double> Seconds(std::optional<double> millis) {
  return millis ? std::optional(*millis / 1000) : std::nullopt;
}

void AddSource(Exposition& out, const std::string& job, const SourceStatus& source) {
  const std::string table = job + "," + Label("table", source.table);
  out.Add("source_rows_total", "Rows read.", table, source.rows_read);
  out.Add("source_unread_files", "Files that are not read in full.", table, source.unread_files);
  for (const SplitStatus& split : source.splits) {
    // A bounded job may have millions of them.
    if (split.finished) continue;
    const std::string labels = table + "," + Label("split", split.id);
    out.Add(fmt::format("split_lag_{}s", source.lag_unit), "What is left to read.", labels,
            split.lag);
    out.Add("split_idle", "Whether it is idle.", labels, split.idle);
    out.Add("split_holds_watermark", "Whether the watermark waits for it.", labels,
            split.holds_watermark);
    out.Add("split_snapshot_ratio", "How much of the snapshot is read.", labels,
            split.snapshot_progress);
  }
}

void AddOperator(Exposition& out, const std::string& job, size_t index,
                 const OperatorStatus& step) {
  const std::string labels = fmt::format(
      "{},{},{}", job, Label("operator", std::to_string(index + 1)), Label("name", step.name));
  out.Add("operator_rows_in_total", "Rows taken.", labels, step.rows_in);
  out.Add("operator_rows_out_total", "Rows given.", labels, step.rows_out);
  out.Add("operator_late_rows_total", "Rows dropped as late.", labels, step.late_rows);
  out.Add("operator_waiting", "Whether rows wait for the watermark.", labels,
          !step.waiting.empty());
  if (step.keeps_state)
    out.Add("operator_state_bytes", "The size of its state.", labels, step.state_bytes);
}

void AddSink(Exposition& out, const std::string& job, const SinkStatus& sink) {
  const std::string table = job + "," + Label("table", sink.table);
  out.Add("sink_received_rows_total", "Rows given to the writers.", table, sink.rows_received);
  out.Add("sink_published_rows_total", "Rows in published files.", table, sink.rows);
  out.Add("sink_files_total", "Files published.", table, sink.files);
  out.Add("sink_partition_commits_total", "Partition commits.", table, sink.partition_commits);
  out.Add("sink_late_rows_total", "Rows that came after their partition's time.", table,
          sink.late_rows);
  out.Add("sink_pending_compactions", "Hudi compactions that are requested and not done.", table,
          sink.pending_compactions);
  int64_t rows = 0;
  std::optional<int64_t> oldest;
  for (const WaitingPartition& waiting : sink.waiting) {
    rows += waiting.rows;
    oldest = std::min(oldest.value_or(waiting.since), waiting.since);
  }
  out.Add("sink_waiting_partitions", "Partitions not yet committed.", table, sink.waiting.size());
  out.Add("sink_waiting_rows", "Rows in those partitions.", table, rows);
  out.Add("sink_waiting_since_timestamp_seconds", "When the oldest of those rows was written.",
          table, Seconds(oldest));
}

void AddJob(Exposition& out, const JobStatus& status) {
  // Prometheus keeps the label `job` for itself.
  const std::string job = Label("job_id", status.id) + "," + Label("job_name", status.name);
  for (const JobState state : {JobState::kRunning, JobState::kRestarting, JobState::kStopped,
                               JobState::kFinished, JobState::kFailed}) {
    out.Add("job_state", "1 for the state that the job is in.",
            job + "," + Label("state", ToString(state)), status.state == state);
  }
  out.Add("job_problem", "Whether it is waiting out a fault.", job, !status.problem.empty());
  out.Add("job_restarts_total", "Returns to the last checkpoint.", job, status.restarts);
  out.Add("job_skipped_records_total", "Bad records skipped.", job, status.skipped_records);
  out.Add("job_nulled_fields_total", "Bad fields made NULL or altered.", job, status.nulled_fields);
  out.Add("job_checkpoint", "The number of the last checkpoint.", job, status.checkpoint);
  out.Add("job_last_commit_timestamp_seconds", "When it was saved.", job,
          Seconds(status.last_commit_time));
  out.Add("job_last_commit_duration_seconds", "How long it took, from barrier to published.", job,
          Seconds(status.last_commit_millis));
  out.Add("job_updated_timestamp_seconds", "When the job last reported.", job,
          Seconds(status.updated_time));
  out.Add("job_watermark_delay_seconds", "How far the watermark is behind the clock.", job,
          Seconds(status.watermark_delay_millis));
  for (const SourceStatus& source : status.sources) AddSource(out, job, source);
  for (size_t index = 0; index < status.operators.size(); ++index)
    AddOperator(out, job, index, status.operators[index]);
  for (const SinkStatus& sink : status.sinks) AddSink(out, job, sink);
}

}  // namespace

std::string FormatMetrics(const std::vector<JobStatus>& jobs) {
  Exposition out;
  out.Add("build_info", "Always 1.", Label("version", Version()), 1);
  for (const JobStatus& job : jobs) AddJob(out, job);
  return out.Text();
}

}  // namespace inlet::web
