#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "formats/format.h"

namespace inlet {

struct LineRules {
  /// Returns the index of the `line_end` that ends the text's first record, or npos if that is not
  /// in the text. It is unset if every line is a record.
  std::function<size_t(std::string_view text, char line_end)> find_record_end;
  /// This many lines at the start of each file are not data.
  int64_t header_lines = 0;
};

/// Reads a text file by handing each line to a decoder. It drops a byte-order mark and the CR of
/// CRLF, and decompresses by the file's extension. Positions are bytes of the plain text.
Result<std::unique_ptr<FileReader>> OpenLineReader(
    std::shared_ptr<arrow::io::RandomAccessFile> file, const FileRange& range,
    std::unique_ptr<MessageDecoder> decoder, LineRules rules);

}  // namespace inlet
