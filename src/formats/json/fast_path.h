#pragma once

#include <memory>
#include <string_view>

#include "formats/json/json_options.h"
#include "formats/rows/column_buffer.h"

namespace inlet {

/// The JsonFastPath reads the usual record: a well-formed object whose values fit their columns. It
/// declines any other, which JsonReader, with all the rules and the messages, then reads. It is not
/// thread-safe.
///
/// It is hand-written for speed: it goes from bytes to columns in one pass, where simdjson first
/// indexes each record. That halves the CPU time of reading small, flat records. The two must
/// agree, which decoder_fuzzer.cc checks.
class JsonFastPath {
 public:
  /// The arguments are those of JsonReader::Make.
  static std::unique_ptr<JsonFastPath> Make(const JsonOptions& options, const Fields& declared,
                                            ColumnBuffer* rows);
  virtual ~JsonFastPath() = default;

  /// Appends the row and returns true, or declines it and appends nothing.
  virtual bool Read(std::string_view json) = 0;
};

}  // namespace inlet
