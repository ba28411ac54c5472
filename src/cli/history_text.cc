#include "cli/history_text.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>

#include "base/csv.h"
#include "base/text.h"
#include "base/units.h"

namespace inlet {
namespace {

std::string LocalTime(int64_t millis) {
  const std::time_t seconds = millis / 1000;
  std::tm local{};
  localtime_r(&seconds, &local);
  return fmt::format("{:%F %T}", local);
}

std::string DescribeSinkCommit(const SinkCommit& sink) {
  std::string text = fmt::format("  Wrote {}: {}", sink.table, Count(sink.rows, "row"));
  if (sink.file_count > 0) {
    text += fmt::format(" in {}, {}", Count(sink.file_count, "file"), FormatBytes(sink.bytes));
  }
  text += "\n";
  for (const TimelineEvent& event : sink.timeline) {
    text += fmt::format("    {} {}\n", event.action, event.instant);
  }
  for (const CommittedFile& file : sink.files) {
    text += fmt::format("    {}  {}, {}\n", Excerpt(file.path, 1000), Count(file.rows, "row"),
                        FormatBytes(file.bytes));
  }
  if (const int64_t more = sink.file_count - std::ssize(sink.files); more > 0) {
    text += fmt::format("    and {}\n", Count(more, "other file"));
  }
  for (const CommittedPartition& partition : sink.partitions) {
    text += fmt::format("    committed {} with {}\n", Excerpt(partition.partition, 1000),
                        Count(partition.rows, partition.late ? "late row" : "row"));
  }
  return text;
}

std::string DescribeCommit(const CommitRecord& commit) {
  std::string text =
      fmt::format("{}  job {}, checkpoint {}, {:.0f} ms{}\n", LocalTime(commit.time),
                  commit.job_name, commit.checkpoint, commit.flush_millis + commit.commit_millis,
                  commit.watermark ? ", watermark " + *commit.watermark : "");
  for (const CommittedPosition& position : commit.positions) {
    text += fmt::format("  Read {} up to {}\n", Excerpt(position.split, 400), position.position);
  }
  for (const SinkCommit& sink : commit.sinks) text += DescribeSinkCommit(sink);
  return text;
}

std::string CommitAsCsv(const CommitRecord& commit) {
  using std::to_string;
  std::string text;
  const auto add = [&](std::vector<std::string> cells) {
    cells.insert(cells.begin(), {commit.job_id, commit.job_name, to_string(commit.checkpoint),
                                 to_string(commit.time)});
    std::ranges::transform(cells, cells.begin(), CsvField);
    text += fmt::format("{}\n", fmt::join(cells, ","));
  };
  for (const CommittedPosition& position : commit.positions) {
    add({"position", position.table, position.split, position.position, "", ""});
  }
  for (const SinkCommit& sink : commit.sinks) {
    add({"table", sink.table, "", "", to_string(sink.rows), to_string(sink.bytes)});
    for (const TimelineEvent& event : sink.timeline) {
      add({"instant", sink.table, event.instant, event.action, "", ""});
    }
    for (const CommittedFile& file : sink.files) {
      add({"file", sink.table, file.path, "", to_string(file.rows), to_string(file.bytes)});
    }
    for (const auto& [name, rows, late] : sink.partitions) {
      add({"partition", sink.table, name, late ? "late" : "", to_string(rows), ""});
    }
  }
  return text;
}

}  // namespace

std::string FormatHistory(std::span<const CommitRecord> commits, OutputFormat format) {
  std::string text;
  if (format == OutputFormat::kCsv) {
    text = "job_id,job_name,checkpoint,time,kind,table,name,detail,rows,bytes\n";
  }
  for (const CommitRecord& commit : commits) {
    if (format == OutputFormat::kJsonLines) text += ToJson(commit) + "\n";
    if (format == OutputFormat::kCsv) text += CommitAsCsv(commit);
    if (format == OutputFormat::kTable) text += (text.empty() ? "" : "\n") + DescribeCommit(commit);
  }
  return text;
}

}  // namespace inlet
