#pragma once

#include <memory>
#include <string_view>

#include "formats/json/json_options.h"
#include "formats/rows/column_buffer.h"

namespace inlet {

/// Reads, in one pass, the records that need no judgement: a well-formed object whose values fit
/// their columns. It declines any other, and JsonReader, which has all the rules and the messages,
/// then reads that. One thread.
class PlainRows {
 public:
  /// As JsonReader::Make.
  static std::unique_ptr<PlainRows> Make(const JsonOptions& options, const Fields& declared,
                                         ColumnBuffer* rows);
  virtual ~PlainRows() = default;

  /// Appends the row, or nothing.
  virtual bool Read(std::string_view json) = 0;
};

}  // namespace inlet
