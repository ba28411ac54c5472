#pragma once

#include <memory>

#include "formats/csv/csv_options.h"

namespace inlet {

/// Of a message only the first record counts, but in a file's line a lone CR starts another record.
enum class CsvInput { kMessages, kLines };

/// The types must have passed CheckCsvTypes.
std::unique_ptr<MessageDecoder> MakeCsvDecoder(const CsvOptions& options, const Fields& declared,
                                               const Fields& columns, CsvInput input);

}  // namespace inlet
