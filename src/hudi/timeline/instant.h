#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "types/time_zone.h"

namespace inlet::hudi {

enum class Action {
  kCommit,
  kDeltaCommit,
  kReplaceCommit,
  /// These three are only ever pending: they complete as a commit, a deltacommit and a
  /// replacecommit.
  kCompaction,
  kLogCompaction,
  kClustering,
  kClean,
  kRollback,
  kSavepoint,
  kRestore,
  kIndexing,
};

enum class State { kRequested, kInflight, kCompleted };

/// Returns the action as file names spell it: `deltacommit`.
std::string_view ActionName(Action action);
std::optional<Action> FindAction(std::string_view name);

/// An Instant is one action on a timeline, in one state.
struct Instant {
  /// The time is `yyyyMMddHHmmssSSS`, or 14 digits before Hudi 0.10. Times compare as text.
  std::string time;
  Action action = Action::kCommit;
  State state = State::kCompleted;
  /// Only a completed instant of layout 2 has a completion time.
  std::string completion_time{};

  bool is_completed() const { return state == State::kCompleted; }
  /// Returns whether the action makes data files.
  bool is_write() const { return action <= Action::kClustering; }
  /// Returns the time that incremental reads go by: the completion time if there is one.
  const std::string& order_time() const { return completion_time.empty() ? time : completion_time; }
  std::string FileName() const;

  bool operator==(const Instant&) const = default;
};

/// Returns nothing for a name that is not an instant's.
std::optional<Instant> ParseInstantFileName(std::string_view name);

/// Returns whether it is all digits. Tests and bootstraps use times that are not dates.
bool IsInstantTime(std::string_view text);

std::string FormatInstantTime(int64_t epoch_millis, const TimeZone& zone);
/// Returns the time's wall clock in milliseconds, as if in UTC, or nothing if it is not a date.
std::optional<int64_t> InstantWallMillis(std::string_view time);

/// Returns the clock's time if that sorts after `latest`, which may be empty, and otherwise the
/// time just after `latest`. So instants rise even if the clock or the zone goes back.
std::string NextInstantTime(std::string_view latest, int64_t now_millis, const TimeZone& zone);

}  // namespace inlet::hudi
