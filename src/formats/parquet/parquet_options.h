#pragma once

#include <arrow/util/type_fwd.h>

#include <cstdint>
#include <optional>

#include "types/time_zone.h"

namespace inlet {

struct ParquetOptions {
  /// INT96 holds a wall clock of this zone as an instant.
  TimeZone zone;
  /// The unit is set if timestamps are written as INT64, and not as INT96.
  std::optional<int64_t> int64_ticks_per_second;
  arrow::Compression::type compression = arrow::Compression::SNAPPY;
  std::optional<int64_t> zstd_level;
  bool dictionary = true;
  bool page_checksums = false;
  bool version_2_pages = false;
  int64_t row_group_bytes = 0;
  int64_t page_bytes = 0;
  int64_t page_rows = 0;
  int64_t dictionary_bytes = 0;
};

}  // namespace inlet
