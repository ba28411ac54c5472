#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "types/calendar.h"
#include "types/time_zone.h"

namespace inlet {

struct DatePatternPart;

/// A DatePattern is a compiled Java pattern such as `yyyy-MM-dd HH:mm:ss`. Names are English and
/// weeks are those of the United States. It is immutable and thread-safe.
class DatePattern {
 public:
  /// Java has two pattern languages. They differ in some letters, and in how strictly they parse.
  enum class Dialect { kDateTimeFormatter, kSimpleDateFormat };

  static Result<DatePattern> Compile(std::string_view pattern,
                                     Dialect dialect = Dialect::kDateTimeFormatter);

  /// Appends the wall clock that `zone` shows at `instant`. A time without a zone passes UTC.
  void Format(EpochTime instant, const TimeZone& zone, std::string* out) const;

  struct Parsed {
    /// Fields that the pattern lacks are those of 1970-01-01 00:00:00.
    EpochTime wall_clock;
    /// The offset is set if the text names an offset or a zone.
    std::optional<int32_t> offset_seconds;
  };
  /// Returns nothing if the text does not match.
  std::optional<Parsed> Parse(std::string_view text) const;

  /// Returns the smallest unit that the pattern shows, in seconds: 86,400, 3,600, 60, 1, or 0 for
  /// fractions. Wall clocks within one such unit, at one offset, give the same text.
  int64_t granularity_seconds() const { return granularity_seconds_; }

 private:
  DatePattern() = default;

  std::shared_ptr<const std::vector<DatePatternPart>> parts_;
  Dialect dialect_ = Dialect::kDateTimeFormatter;
  int64_t granularity_seconds_ = 0;
};

}  // namespace inlet
