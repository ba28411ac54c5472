#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet {

/// A TimeZone has a Java id, such as `UTC`, `Asia/Shanghai` or `GMT+08:00`. It is cheap to copy,
/// and thread-safe.
class TimeZone {
 public:
  /// The default zone is UTC.
  TimeZone();
  static Result<TimeZone> Find(std::string_view id);
  /// Returns the host's zone: TZ, else the system's setting.
  static TimeZone Host();

  const std::string& id() const;
  /// Returns the seconds to add to an instant to get the wall clock.
  int32_t OffsetAtInstant(int64_t epoch_seconds) const;
  /// Returns the seconds to subtract from a wall clock to get the instant. As in java.time, a time
  /// in a gap moves forward and a repeated one takes the earlier instant.
  int32_t OffsetAtLocal(int64_t local_seconds) const;
  /// This is OffsetAtLocal, but a repeated time takes the later instant, as in java.util.Calendar.
  int32_t LaterOffsetAtLocal(int64_t local_seconds) const;
  /// Returns `EST`, or `GMT+08:00` if the zone has no short name at that instant.
  std::string AbbreviationAt(int64_t epoch_seconds) const;

 private:
  class Rules;
  explicit TimeZone(std::shared_ptr<const Rules> rules);

  std::shared_ptr<const Rules> rules_;
};

}  // namespace inlet
