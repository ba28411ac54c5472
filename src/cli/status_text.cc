#include "cli/status_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/csv.h"
#include "base/text.h"
#include "base/units.h"

namespace inlet {
namespace {

using Row = std::vector<std::string>;

std::string FormatLag(std::optional<int64_t> lag, const std::string& unit) {
  if (!lag) return "unknown";
  return unit == "byte" ? FormatBytes(*lag) : Count(*lag, unit);
}

std::string SplitState(const SplitStatus& split) {
  return split.finished ? "finished" : split.idle ? "idle" : "active";
}

std::string AlignColumns(const std::vector<Row>& rows) {
  std::vector<int> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], DisplayWidth(row[i]));
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths[i] - DisplayWidth(row[i]) + 2, ' ');
    }
    text += fmt::format("    {}\n", Trim(line));
  }
  return text;
}

std::string FormatSource(const SourceStatus& source) {
  std::vector<Row> rows = {{"split", "position", "lag", "watermark", "state"}};
  for (const SplitStatus& split : source.splits) {
    if (split.finished) continue;
    rows.push_back({Excerpt(split.id, 400), split.position, FormatLag(split.lag, source.lag_unit),
                    split.watermark.value_or("none"), SplitState(split)});
  }
  const int64_t finished = std::ssize(source.splits) - std::ssize(rows) + 1;
  return fmt::format("  Source {}: lag {}{}{}\n{}", source.table, DescribeLag(source),
                     finished > 0 ? ", " + Count(finished, "split") + " finished" : "",
                     source.unread_files > 0
                         ? ", " + Count(source.unread_files, "file") + " not read in full"
                         : "",
                     rows.size() > 1 ? AlignColumns(rows) : "");
}

std::string FormatOperator(const JobStatus& job, size_t index) {
  const OperatorStatus& step = job.operators[index];
  Row inputs;
  for (const size_t source : step.from_sources) {
    if (source < job.sources.size()) inputs.push_back(job.sources[source].table);
  }
  for (const size_t other : step.from_operators)
    inputs.push_back(fmt::format("operator {}", other + 1));
  std::string text = fmt::format("  Operator {}, {}", index + 1, step.name);
  if (!inputs.empty()) text += fmt::format(" of {}", fmt::join(inputs, " and "));
  for (const size_t sink : step.feeds) {
    if (sink < job.sinks.size()) text += ", into " + job.sinks[sink].table;
  }
  text += fmt::format("\n    {} in", Count(step.rows_in, "row"));
  if (job.state == JobState::kRunning) text += fmt::format(" ({:.0f}/s)", step.rows_in_per_second);
  text += fmt::format(", {} out", Count(step.rows_out, "row"));
  if (step.late_rows > 0) text += ", " + Count(step.late_rows, "late row") + " dropped";
  if (step.keeps_state) text += ", " + FormatBytes(step.state_bytes) + " of state";
  return text + (step.waiting.empty() ? "\n" : fmt::format("\n    {}\n", step.waiting));
}

std::string FormatSink(const SinkStatus& sink) {
  std::string text = "  Sink " + sink.table;
  if (sink.rows > 0) text += ": " + Count(sink.rows, "row");
  if (sink.files > 0) text += " in " + Count(sink.files, "file");
  if (sink.partition_commits > 0) text += ", " + Count(sink.partition_commits, "partition commit");
  if (sink.late_rows > 0) text += ", " + Count(sink.late_rows, "late row");
  text += "\n";
  for (const WaitingPartition& waiting : sink.waiting) {
    text += fmt::format("    {} is waiting with {}: {}\n", waiting.partition,
                        Count(waiting.rows, "row"), waiting.reason);
  }
  return text;
}

std::string FormatJob(const JobStatus& job) {
  std::string text = fmt::format("Job {} ({}): {}, as of {}\n", job.name, job.id,
                                 ToString(job.state), DescribeAge(job.updated_time));
  if (!job.flink_job_id.empty())
    text += fmt::format("  On a cluster, as Flink job {}\n", job.flink_job_id);
  if (!job.problem.empty()) text += fmt::format("  Problem: {}\n", job.problem);
  text += fmt::format("  Checkpoint {}, last commit {}\n", job.checkpoint,
                      DescribeAge(job.last_commit_time));
  text += fmt::format("  This run: {} read, {} skipped, {} made NULL or altered, {}\n",
                      Count(job.rows_read, "row"), Count(job.skipped_records, "record"),
                      Count(job.nulled_fields, "bad field"), Count(job.restarts, "restart"));
  if (job.watermark && job.state != JobState::kFinished) {
    text += fmt::format("  Watermark {}; {}\n", *job.watermark, job.watermark_note);
  }
  for (const SourceStatus& source : job.sources) text += FormatSource(source);
  for (size_t index = 0; index < job.operators.size(); ++index) text += FormatOperator(job, index);
  for (const SinkStatus& sink : job.sinks) text += FormatSink(sink);
  return text;
}

std::string CsvLines(const JobStatus& job) {
  std::string text;
  const auto add = [&](Row cells) {
    cells.insert(cells.begin(), {job.id, job.name});
    std::ranges::transform(cells, cells.begin(), CsvField);
    text += fmt::format("{}\n", fmt::join(cells, ","));
  };
  add({"job", "", "", ToString(job.state), std::to_string(job.checkpoint), "",
       job.watermark.value_or(""), job.problem});
  for (const SourceStatus& source : job.sources) {
    for (const SplitStatus& split : source.splits) {
      add({"split", source.table, split.id, SplitState(split), split.position,
           split.lag ? std::to_string(*split.lag) : "", split.watermark.value_or(""), ""});
    }
  }
  for (const OperatorStatus& step : job.operators) {
    add({"operator", "", step.name, step.waiting.empty() ? "active" : "waiting", "", "",
         step.watermark.value_or(""), step.waiting});
  }
  for (const SinkStatus& sink : job.sinks) {
    for (const WaitingPartition& waiting : sink.waiting) {
      add({"partition", sink.table, waiting.partition, "waiting", "", "", "", waiting.reason});
    }
  }
  return text;
}

}  // namespace

std::string FormatStatuses(const std::vector<JobStatus>& jobs, OutputFormat format) {
  std::string text;
  if (format == OutputFormat::kCsv) {
    text = "job_id,job_name,kind,table,name,state,position,lag,watermark,reason\n";
  }
  for (const JobStatus& job : jobs) {
    if (format == OutputFormat::kJsonLines) text += ToJson(job) + "\n";
    if (format == OutputFormat::kCsv) text += CsvLines(job);
    if (format == OutputFormat::kTable) text += (text.empty() ? "" : "\n") + FormatJob(job);
  }
  return text;
}

std::optional<int64_t> TotalLag(const SourceStatus& source) {
  std::optional<int64_t> total;
  for (const SplitStatus& split : source.splits) {
    if (split.lag) total = total.value_or(0) + *split.lag;
  }
  return total;
}

std::string DescribeLag(const SourceStatus& source) {
  return FormatLag(TotalLag(source), source.lag_unit);
}

std::string DescribeAge(std::optional<int64_t> time) {
  if (!time) return "never";
  const int64_t seconds = std::max<int64_t>(NowMillis() - *time, 0) / 1000;
  return FormatDuration(std::chrono::seconds(seconds)) + " ago";
}

}  // namespace inlet
