// Any bytes, as a message, give valid rows or an error.
#include <arrow/record_batch.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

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

/// Making a decoder takes far longer than a message, so each serves all inputs.
auto MakeDecoder(const std::string& name, const Properties& options) {
  const Fields nested = Columns();
  const Fields& columns = name == "csv" ? nested.back().type.fields[1].type.fields : nested;
  const auto format = MakeFormat(name, options, "", {}).ValueOrDie();
  return std::pair(format, format->MakeDecoder(columns, columns).ValueOrDie());
}

void Decode(MessageDecoder* decoder, std::string_view message) {
  // Twice, so that the second meets whatever the first left behind.
  int rows = decoder->Append(message).ValueOr(0);
  rows += decoder->Append(message).ValueOr(0);
  const BatchPtr batch = decoder->Finish().ValueOrDie().rows;
  if (!batch->ValidateFull().ok() || batch->num_rows() != rows) std::abort();
}

/// A space in front keeps a record from the one-pass reader, and must change nothing.
void CompareReaders(const std::string& message) {
  if (!message.starts_with('{')) return;
  BatchPtr batches[2];
  for (const int spaces : {0, 1}) {
    static const auto json = MakeDecoder("json", {});
    // Records that it reads keep it from pausing.
    for (int i = 0; i < 3; ++i) json.second->Append("{}").ValueOrDie();
    ARROW_UNUSED(json.second->Append(std::string(spaces, ' ') + message));
    batches[spaces] = json.second->Finish().ValueOrDie().rows;
  }
  if (!batches[0]->Equals(*batches[1], false, arrow::EqualOptions().nans_equal(true))) std::abort();
}

}  // namespace
}  // namespace inlet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using inlet::MakeDecoder;
  static const std::array decoders = {MakeDecoder("json", {}),
                                      MakeDecoder("json", {{"ignore-parse-errors", "true"}}),
                                      MakeDecoder("canal-json", {{"ignore-parse-errors", "true"}}),
                                      MakeDecoder("csv", {{"ignore-parse-errors", "true"}}),
                                      MakeDecoder("avro", {{"timestamp_mapping.legacy", "false"}}),
                                      MakeDecoder("hive-text", {{"escape.delim", "\\"}})};
  for (const auto& [format, decoder] : decoders) {
    inlet::Decode(decoder.get(), {reinterpret_cast<const char*>(data), size});
  }
  inlet::CompareReaders({reinterpret_cast<const char*>(data), size});
  return 0;
}
