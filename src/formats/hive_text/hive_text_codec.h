// These read and write rows as Hive's LazySimpleSerDe spells them.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/charset.h"
#include "formats/rows/row_encoder.h"

namespace inlet {

struct HiveTextLayout {
  /// There is one byte for each level of nesting, the columns' first. A map takes two levels.
  std::string separators;
  std::string null_text;
  std::optional<char> escape;
  bool escapes_line_breaks = false;
  bool last_column_takes_rest = false;
};

/// The types must nest no deeper than the layout has separators.
std::unique_ptr<MessageDecoder> MakeHiveTextDecoder(HiveTextLayout layout, Charset charset,
                                                    const Fields& declared, const Fields& columns);
/// Returns false if no value of the rows can hold a line break or a separator.
bool MaySplitHiveText(const HiveTextLayout& layout, const arrow::RecordBatch& rows);
/// The encoder refuses a value that readers would split.
std::unique_ptr<RowEncoder> MakeHiveTextEncoder(HiveTextLayout layout, Charset charset,
                                                Fields declared);

}  // namespace inlet
