#include "runtime/task/split_watermarks.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "types/calendar.h"

namespace inlet {
namespace {

int64_t TicksPerMilli(const arrow::TimestampArray& times) {
  const auto unit = static_cast<const arrow::TimestampType&>(*times.type()).unit();
  return unit == arrow::TimeUnit::NANO ? 1'000'000 : 1000;
}

}  // namespace

SplitWatermarks::SplitWatermarks(const TaskSpec& spec, const SourceNode& node)
    : node_(node),
      frame_(spec.MakeEventTimeFrame()),
      idle_timeout_(spec.IdleTimeout(node)),
      awaits_splits_(spec.AwaitsSplits(node)) {}

void SplitWatermarks::Control(const WatermarkControl& control) {
  limit_ = control.limit;
  if (awaits_splits_) valve_.Set(0, control.of_later_splits);
}

void SplitWatermarks::OnAssigned(const std::vector<SavedSplit>& splits) {
  if (!awaits_splits_) valve_.Set(0, {.is_idle = true});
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
  const int64_t per_milli = TicksPerMilli(times);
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

int64_t SplitWatermarks::CountRowsBeforeWatermark(const std::string& split_id,
                                                  const arrow::RecordBatch& times) const {
  if (node_.emission == WatermarkEmission::kPeriodic) return times.num_rows();
  const arrow::TimestampArray marks(times.column_data(0));
  const arrow::TimestampArray events(times.column_data(1));
  const int64_t mark_ticks = TicksPerMilli(marks);
  const int64_t event_ticks = TicksPerMilli(events);
  const int64_t sent = watermark(split_id).value_or(INT64_MIN);
  int64_t reached = sent;
  for (int64_t row = 0; row < times.num_rows(); ++row) {
    const bool is_late = events.IsValid(row) && FloorDiv(events.Value(row), event_ticks) <= reached;
    if (reached > sent && (is_late || node_.emission == WatermarkEmission::kAfterEveryRow))
      return row;
    if (marks.IsValid(row)) reached = std::max(reached, FloorDiv(marks.Value(row), mark_ticks));
  }
  return times.num_rows();
}

void SplitWatermarks::UpdatePauses(const std::function<void(const std::string&, bool)>& change) {
  are_all_paused_ = !splits_.empty();
  for (auto& [id, time] : splits_) {
    const bool is_ahead = time.watermark > limit_;
    if (std::exchange(time.is_paused, is_ahead) != is_ahead) change(id, is_ahead);
    are_all_paused_ &= is_ahead;
  }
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
