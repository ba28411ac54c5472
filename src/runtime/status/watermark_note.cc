#include "runtime/status/watermark_note.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "runtime/job_options.h"

namespace inlet {
namespace {

std::string IdleRule(const SourceState& source, bool plural) {
  const std::string option =
      source.node().idle_timeout ? "scan.watermark.idle-timeout" : kIdleTimeout.name;
  if (source.idle_timeout() == Duration(0)) {
    return fmt::format(
        "{} never idle, because '{}' is 0 or not set; set it to a time such as '1 min'",
        plural ? "they are" : "it is", option);
  }
  return fmt::format("{} idle after {} without a record ('{}')",
                     plural ? "they become" : "it becomes", FormatDuration(source.idle_timeout()),
                     option);
}

std::string ExplainEmptySplits(const SourceState& source) {
  constexpr size_t kMostNamed = 20;
  std::vector<std::string> ids;
  for (const SplitReport& split : source.splits()) {
    if (!split.watermark && !source.IsIdle(split) && split.progress.backlog == 0) {
      ids.push_back(split.progress.split.id);
    }
  }
  const size_t count = ids.size();
  if (count > kMostNamed) {
    ids.resize(kMostNamed);
    ids.emplace_back("...");
  }
  return fmt::format("it is held back by {} ({}); {}",
                     Count(static_cast<int64_t>(count), "empty " + source.traits().split_noun),
                     fmt::join(ids, ", "), IdleRule(source, count > 1));
}

std::string ExplainHolder(const SourceState& source, const SplitReport& holder, bool is_highest) {
  const SplitProgress& progress = holder.progress;
  const std::string name = fmt::format("{} {}", source.traits().split_noun, progress.split.id);
  if (!progress.backlog) return fmt::format("it is held back by {}, which has not answered", name);
  if (*progress.backlog > 0) {
    return fmt::format("it follows {}, which has {} still to read", name,
                       Count(*progress.backlog, source.traits().backlog_noun));
  }
  if (!holder.watermark) return ExplainEmptySplits(source);
  if (is_highest) return fmt::format("it moves when a later row arrives in {}", name);
  return fmt::format("it is held back by {}, which has nothing to read; {}", name,
                     IdleRule(source, false));
}

std::string ExplainRowsAhead(const SourceState& source) {
  int64_t rows = 0;
  for (const SplitReport& split : source.splits()) rows += split.rows_ahead;
  if (rows == 0) return "";
  return fmt::format("; it passed over {} of table {} dated more than {} ahead ('{}')",
                     Count(rows, "row"), source.node().table,
                     FormatDuration(source.time_frame().max_ahead), kWatermarkMaxAhead.name);
}

}  // namespace

std::string ExplainWatermark(const WatermarkHold& hold,
                             const std::vector<const SourceState*>& sources) {
  std::string note = "there is nothing left to read, so it moves when a later row arrives";
  if (hold.undeclared != nullptr) {
    note =
        fmt::format("table {} declares no WATERMARK; add one to it", hold.undeclared->node().table);
  } else if (hold.resting != nullptr) {
    note = fmt::format("it is held back by table {}, which has no new {}; {}",
                       hold.resting->node().table, hold.resting->traits().split_noun,
                       IdleRule(*hold.resting, false));
  } else if (hold.split != nullptr) {
    note = ExplainHolder(*hold.source, *hold.split, hold.is_highest);
  }
  for (const SourceState* source : sources) note += ExplainRowsAhead(*source);
  return note;
}

}  // namespace inlet
