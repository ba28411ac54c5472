// Any bytes, as a log file or as the content of a delete block, give valid columns or an error.
#include <arrow/io/memory.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "hudi/files/log_file.h"

namespace inlet::hudi {
namespace {

void CheckDeletes(const Result<DeletedKeys>& deleted) {
  if (!deleted.ok()) return;
  for (const ArrayPtr& array : {deleted->keys, deleted->partition_paths, deleted->ordering}) {
    if (!array->ValidateFull().ok() || array->length() != deleted->keys->length()) std::abort();
  }
}

void CheckRows(const Result<RowStream>& stream) {
  if (!stream.ok()) return;
  while (const BatchPtr rows = (*stream)->Next().ValueOr(nullptr)) {
    if (!rows->ValidateFull().ok()) std::abort();
  }
}

void ReadLog(std::string_view bytes, const Type& ordering) {
  const auto file =
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
  const auto reader = LogFileReader::Open(file, "log").ValueOrDie();
  while (const std::optional<LogBlock> block = reader->Next().ValueOr(std::nullopt)) {
    CheckDeletes(reader->ReadDeletes(*block, Field{"moment", ordering}));
    CheckRows(reader->ReadRows(*block, MetaFields(/*with_operation=*/true), 2));
    if (const auto schema = TableSchema::Parse(block->Get(HeaderKey::kSchema)); schema.ok()) {
      CheckRows(reader->ReadRows(*block, schema->stored_fields(), 2));
    }
  }
}

}  // namespace
}  // namespace inlet::hudi

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace inlet;
  static const Type orderings[] = {Type::Of(TypeId::kBigInt), Type::Of(TypeId::kDate),
                                   Type::Of(TypeId::kFloat),  Type::String(),
                                   Type::Decimal(20, 4),      Type::Timestamp(3)};
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  for (const Type& ordering : orderings) hudi::CheckDeletes(hudi::DecodeDeletes(bytes, ordering));
  hudi::ReadLog(bytes, orderings[size % std::size(orderings)]);
  return 0;
}
