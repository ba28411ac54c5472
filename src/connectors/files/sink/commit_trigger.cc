#include "connectors/files/sink/commit_trigger.h"

#include <algorithm>

#include "connectors/files/files_options.h"
#include "types/time_text.h"

namespace inlet::files {
namespace {

// Longer than any job, and short enough to add to a time.
constexpr Duration kLongestDelay = std::chrono::years(10'000);

int32_t OffsetSeconds(const TimeZone& zone, int64_t millis) {
  return zone.OffsetAtInstant(FloorDiv(millis, 1000));
}

std::string WallClock(int64_t millis, const TimeZone& zone) {
  return FormatTimestampMillis(millis + int64_t{OffsetSeconds(zone, millis)} * 1000);
}

}  // namespace

Result<CommitTrigger> CommitTrigger::Make(const FileTable& table, const Properties& options,
                                          const TimeZone& session_zone) {
  CommitTrigger trigger;
  trigger.session_zone_ = session_zone;
  ARROW_ASSIGN_OR_RAISE(const Duration delay, options.Get(kCommitDelay));
  trigger.delay_ = std::min(delay, kLongestDelay);
  ARROW_ASSIGN_OR_RAISE(const std::string kind, options.Get(kCommitTrigger));
  if (kind == "process-time") return trigger;

  ARROW_ASSIGN_OR_RAISE(trigger.extractor_, PartitionTimeExtractor::Make(table, options));
  ARROW_ASSIGN_OR_RAISE(const std::string zone, options.Get(kWatermarkZone));
  ARROW_ASSIGN_OR_RAISE(trigger.watermark_zone_,
                        Locate(TimeZone::Find(zone), options.SpanOf(kWatermarkZone)));
  trigger.zone_is_given_ = options.FindEntry(kWatermarkZone) != nullptr;
  ARROW_ASSIGN_OR_RAISE(trigger.idle_timeout_, options.Find(kCommitIdleTimeout));
  if (trigger.idle_timeout_ == Duration(0)) trigger.idle_timeout_.reset();
  return trigger;
}

Status CommitTrigger::CheckTime(const PartitionValues& values) const {
  return uses_watermark() ? extractor_->Extract(values).status() : Status::OK();
}

// West of UTC, Flink's default would mark a partition complete hours before it is.
const TimeZone& CommitTrigger::ZoneFor(const CommitContext& context) const {
  const bool would_be_early = !zone_is_given_ && context.watermark.is_instant &&
                              context.watermark.millis &&
                              OffsetSeconds(session_zone_, *context.watermark.millis) < 0;
  return would_be_early ? session_zone_ : watermark_zone_;
}

Result<std::optional<int64_t>> CommitTrigger::Deadline(const PartitionValues& values,
                                                       int64_t first_seen,
                                                       const CommitContext& context) const {
  if (!uses_watermark()) {
    if (delay_ == Duration(0)) return std::nullopt;
    return first_seen + delay_.count();
  }
  ARROW_ASSIGN_OR_RAISE(const std::optional<EpochTime> time, extractor_->Extract(values));
  if (!time) return std::nullopt;
  return time->PlusSeconds(-ZoneFor(context).OffsetAtLocal(time->seconds)).millis() +
         delay_.count();
}

bool CommitTrigger::IsDue(std::optional<int64_t> deadline, const CommitContext& context) const {
  if (!deadline || context.end_of_input) return true;
  if (!uses_watermark()) return context.now_millis > *deadline;
  if (idle_timeout_ && context.quiet_for >= *idle_timeout_) return true;
  return context.watermark.millis && *context.watermark.millis > *deadline;
}

std::string CommitTrigger::Reason(std::optional<int64_t> deadline,
                                  const CommitContext& context) const {
  if (IsDue(deadline, context)) return "it commits at the next checkpoint";
  const std::string delay = fmt::format("'{}' of {}", kCommitDelay.name, FormatDuration(delay_));
  if (!uses_watermark()) {
    return fmt::format("it commits after {} (the checkpoint of its first row + {})",
                       WallClock(FloorDiv(*deadline, 1000) * 1000, session_zone_), delay);
  }
  std::string reason = fmt::format(
      "{} must pass {} (partition time + {})",
      context.watermark.millis ? fmt::format("the watermark is {} and",
                                             WallClock(*context.watermark.millis, ZoneFor(context)))
                               : "there is no watermark yet, and it",
      WallClock(*deadline, ZoneFor(context)), delay);
  if (!context.watermark.note.empty()) reason += "; " + context.watermark.note;
  if (const std::string warning = CheckZone(context); !warning.empty()) reason += "; " + warning;
  return fmt::format("{}; '{}' commits it when the source stays quiet{}", reason,
                     kCommitIdleTimeout.name,
                     idle_timeout_ ? " for " + FormatDuration(*idle_timeout_) : "");
}

// Partition values come from the session's wall clock. A TIMESTAMP's watermark is that wall clock
// counted as UTC, while a TIMESTAMP_LTZ's is a true instant.
std::string CommitTrigger::CheckZone(const CommitContext& context) const {
  if (!uses_watermark() || !context.watermark.millis) return "";
  const TimeZone fitting = context.watermark.is_instant ? session_zone_ : TimeZone();
  const int32_t late_seconds = OffsetSeconds(fitting, *context.watermark.millis) -
                               OffsetSeconds(ZoneFor(context), *context.watermark.millis);
  if (late_seconds == 0) return "";
  return fmt::format(
      "'{}' is '{}' while the watermark is a {}, so partitions commit {} too {}: set it to '{}'",
      kWatermarkZone.name, watermark_zone_.id(),
      context.watermark.is_instant ? "TIMESTAMP_LTZ" : "TIMESTAMP",
      FormatDuration(std::chrono::seconds(std::abs(late_seconds))),
      late_seconds > 0 ? "late" : "early", fitting.id());
}

}  // namespace inlet::files
