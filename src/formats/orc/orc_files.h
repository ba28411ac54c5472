// These read and write ORC files through liborc. Arrow's adapter reads timestamps only as
// nanoseconds, which end at the years 1677 and 2262, and hides how much memory a writer holds.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "formats/format.h"

namespace inlet {

/// liborc keeps decimals of up to this many digits in 64 bits.
inline constexpr int kOrcShortDecimalDigits = 18;

struct OrcOptions {
  /// The codec is named as Hive spells it.
  std::string compression;
  int64_t compression_block_bytes = 0;
  int64_t stripe_bytes = 0;
  int64_t row_index_stride = 0;
};

/// An OrcStreamFailure carries the error of a read or write through liborc.
class OrcStreamFailure {
 public:
  explicit OrcStreamFailure(Status status) : status_(std::move(status)) {}
  const Status& status() const { return status_; }

 private:
  Status status_;
};

/// `zone` is for old files that do not name their writer's. With `by_position`, the file's columns
/// are the declared ones in order, whatever their names.
Result<std::unique_ptr<FileReader>> OpenOrcReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                  const FileRange& range, const Fields& declared,
                                                  const Fields& columns, const TimeZone& zone,
                                                  bool by_position);

Result<std::unique_ptr<FileWriter>> OpenOrcWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                  const Fields& fields, const OrcOptions& options);

}  // namespace inlet
