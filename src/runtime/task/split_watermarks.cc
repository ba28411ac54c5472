#include "runtime/task/split_watermarks.h"

#include <arrow/array.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "types/calendar.h"

namespace inlet {

SplitWatermarks::SplitWatermarks(const TaskSpec& spec, const SourceNode& node)
    : node_(node), frame_(spec.MakeEventTimeFrame()), idle_timeout_(spec.IdleTimeout(node)) {}

void SplitWatermarks::OnAssigned(const std::vector<SavedSplit>& splits) {
  valve_.Set(0, {.is_idle = true});
  for (const SavedSplit& saved : splits) {
    SplitTime& time = splits_[saved.split.id];
    time = {saved.watermark, saved.quiet_since, 0, valve_.AddInput()};
    Publish(time, /*is_idle=*/false);
  }
}

void SplitWatermarks::OnActivity(const std::string& split_id, std::optional<int64_t> watermark) {
  SplitTime& time = splits_[split_id];
  time.quiet_since = frame_.clock->WallMillis();
  time.watermark = std::max(time.watermark, watermark);
  Publish(time, /*is_idle=*/false);
}

void SplitWatermarks::OnEventTimes(const std::string& split_id,
                                   const arrow::TimestampArray& times) {
  const auto unit = static_cast<const arrow::TimestampType&>(*times.type()).unit();
  const int64_t per_milli = unit == arrow::TimeUnit::NANO ? 1'000'000 : 1000;
  const int64_t highest =
      std::min(frame_.Highest(node_.watermark_is_instant), INT64_MAX / per_milli) * per_milli;
  SplitTime& time = splits_[split_id];
  const int64_t* values = times.raw_values();
  const bool has_nulls = times.null_count() > 0;
  int64_t latest = INT64_MIN;
  for (int64_t row = 0; row < times.length(); ++row) {
    if (has_nulls && times.IsNull(row)) continue;
    if (values[row] <= highest) {
      latest = std::max(latest, values[row]);
      continue;
    }
    ++time.rows_ahead;
    if (std::exchange(has_warned_, true)) continue;
    LogWarning(
        "{} {} of table {} has a row that would take the watermark to {}, more than {} ahead "
        "('{}'); such rows are kept, and do not move the watermark",
        node_.source->traits().split_noun, split_id, node_.table,
        frame_.Format(values[row] / per_milli, node_.watermark_is_instant),
        FormatDuration(frame_.max_ahead), kWatermarkMaxAhead.name);
  }
  if (latest == INT64_MIN) return;
  time.watermark = std::max(time.watermark, std::optional(FloorDiv(latest, per_milli)));
  Publish(time, /*is_idle=*/false);
}

std::optional<int64_t> SplitWatermarks::watermark(const std::string& split_id) const {
  const auto found = splits_.find(split_id);
  return found != splits_.end() ? found->second.watermark : std::nullopt;
}

SplitReport SplitWatermarks::Report(SplitProgress progress) {
  const SplitTime& time = splits_[progress.split.id];
  const Duration quiet_for(frame_.clock->WallMillis() - time.quiet_since);
  SplitReport report{std::move(progress), time.watermark, time.quiet_since, quiet_for,
                     time.rows_ahead};
  Publish(time, report.progress.split.finished || report.HasTimedOut(idle_timeout_));
  return report;
}

void SplitWatermarks::Publish(const SplitTime& time, bool is_idle) {
  if (time.valve_input)
    valve_.Set(*time.valve_input, {time.watermark.value_or(INT64_MIN), is_idle});
}

}  // namespace inlet
