// Any bytes, as a message, give valid rows or an error.
#include <arrow/record_batch.h>

#include <cstddef>
#include <cstdint>

#include "formats/format.h"

namespace inlet {
namespace {

Fields Columns() {
  Fields fields = {{"b", Type::Of(TypeId::kBoolean)},
                   {"i", Type::Of(TypeId::kInt)},
                   {"f", Type::Of(TypeId::kDouble)},
                   {"n", Type::Decimal(20, 4)},
                   {"s", Type::String()},
                   {"y", Type::Bytes()},
                   {"d", Type::Of(TypeId::kDate)},
                   {"c", Type::Of(TypeId::kTime)},
                   {"t", Type::Timestamp(9)},
                   {"z", Type::TimestampLtz(3)}};
  const Type row = Type::Row(fields);
  fields.insert(fields.end(),
                {{"r", row}, {"a", Type::Array(row)}, {"m", Type::Map(Type::String(), row)}});
  return fields;
}

void Decode(const std::string& name, const Properties& options, std::string_view message) {
  static const Fields nested = Columns();
  const Fields& columns = name == "csv" ? nested.back().type.fields[1].type.fields : nested;
  const auto format = MakeFormat(name, options, "", {}).ValueOrDie();
  const auto decoder = format->MakeDecoder(columns, columns).ValueOrDie();
  // Twice, so that the second meets whatever the first left behind.
  int rows = decoder->Append(message).ValueOr(0);
  rows += decoder->Append(message).ValueOr(0);
  const BatchPtr batch = decoder->Finish().ValueOrDie().rows;
  if (!batch->ValidateFull().ok() || batch->num_rows() != rows) std::abort();
}

}  // namespace
}  // namespace inlet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view message(reinterpret_cast<const char*>(data), size);
  inlet::Decode("json", {}, message);
  for (const char* name : {"json", "canal-json", "csv"}) {
    inlet::Decode(name, {{"ignore-parse-errors", "true"}}, message);
  }
  inlet::Decode("avro", {{"timestamp_mapping.legacy", "false"}}, message);
  inlet::Decode("hive-text", {{"escape.delim", "\\"}}, message);
  return 0;
}
