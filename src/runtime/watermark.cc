#include "runtime/watermark.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "runtime/job_options.h"

namespace inlet {
namespace {

std::string IdleRule(const SourceState& source, bool plural) {
  const std::string option =
      source.plan().idle_timeout ? "scan.watermark.idle-timeout" : kIdleTimeout.name;
  if (source.idle_timeout() == Duration(0)) {
    return fmt::format("{} never idle, because '{}' is 0; set it to a time such as '1 min'",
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
                     Count(rows, "row"), source.plan().table, FormatDuration(source.max_ahead()),
                     kWatermarkMaxAhead.name);
}

Duration QuietTime(const SplitReport& split) {
  if (split.progress.drained) return Duration(NowMillis() - split.quiet_since);
  return split.progress.backlog == 0 ? split.quiet_for : Duration(0);
}

}  // namespace

CommitContext CombineWatermarks(const std::vector<const SourceState*>& sources,
                                std::optional<int64_t> previous) {
  for (const SourceState* source : sources) {
    if (source->plan().watermark) previous = source->WithinLimit(previous);
  }
  CommitContext context{.watermark = {.millis = previous}};
  const SourceState* undeclared = nullptr;
  const SourceState* holder_source = nullptr;
  const SplitReport* holder = nullptr;
  std::optional<int64_t> highest;
  std::optional<Duration> quiet_for;
  for (const SourceState* source : sources) {
    const bool declared = source->plan().watermark != nullptr;
    if (!declared && !(source->traits().bounded && source->Ended())) undeclared = source;
    context.watermark.is_instant |= source->plan().watermark_is_instant;
    for (const SplitReport& split : source->splits()) {
      highest = std::max(highest, split.watermark);
      const Duration quiet = QuietTime(split);
      quiet_for = std::min(quiet_for.value_or(quiet), quiet);
      if (!source->IsIdle(split) && (holder == nullptr || split.watermark < holder->watermark)) {
        holder = &split;
        holder_source = source;
      }
    }
  }
  context.quiet_for = quiet_for.value_or(Duration(0));

  if (undeclared != nullptr) {
    context.watermark.note =
        fmt::format("table {} declares no WATERMARK; add one to it", undeclared->plan().table);
  } else if (holder != nullptr) {
    context.watermark.millis = std::max(previous, holder->watermark);
    context.watermark.holder_table = holder_source->plan().table;
    context.watermark.holder_split = holder->progress.split.id;
    context.watermark.note = ExplainHolder(*holder_source, *holder, holder->watermark == highest);
  } else {
    context.watermark.millis = std::max(previous, highest);
    context.watermark.note = "there is nothing left to read, so it moves when a later row arrives";
  }
  for (const SourceState* source : sources) context.watermark.note += ExplainRowsAhead(*source);
  return context;
}

}  // namespace inlet
