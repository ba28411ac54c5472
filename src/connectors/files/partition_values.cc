#include "connectors/files/partition_values.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "catalog/metastore/partition_limits.h"
#include "storage/path_limits.h"
#include "types/value_text.h"

namespace inlet::files {
namespace {

void DropZerosOfFraction(std::string* text) {
  if (text->find('.') == std::string::npos) return;
  text->erase(text->find_last_not_of('0') + 1);
  if (text->ends_with('.')) text->pop_back();
}

// As LocalDateTime.toString, by which Flink names a filesystem table's directories.
void MakeIsoTimestamp(std::string* text) {
  std::ranges::replace(*text, ' ', 'T');
  if (const size_t point = text->find('.'); point != std::string::npos) {
    while ((text->size() - point - 1) % 3 != 0) text->push_back('0');
  } else if (text->ends_with(":00")) {
    text->resize(text->size() - 3);
  }
}

std::string ToSqlTimestamp(std::string text) {
  std::ranges::replace(text, 'T', ' ');
  return std::ranges::count(text, ':') == 1 ? text + ":00" : text;
}

Status AppendPartitionValue(const FileTable& table, const Type& type, const std::string& text,
                            arrow::ArrayBuilder* builder) {
  if (text == table.default_partition) return builder->AppendNull();
  return AppendParsedValue(type.is_timestamp() ? ToSqlTimestamp(text) : text, type, TimeZone(),
                           builder);
}

}  // namespace

std::string FormatPartitionValue(const FileTable& table, size_t key, const arrow::Array& column,
                                 int64_t row) {
  if (column.IsNull(row)) return table.default_partition;
  const Type& type = table.partition_columns[key].type;
  if (type.is_binary()) {
    const std::string_view bytes = static_cast<const arrow::BinaryArray&>(column).GetView(row);
    return bytes.empty() ? table.default_partition : std::string(bytes);
  }
  std::string text = ValueText(column, row, type);
  if (type.id == TypeId::kBoolean) return ToLower(text);
  if (type.is_timestamp() || (type.id == TypeId::kDecimal && table.hive)) {
    DropZerosOfFraction(&text);
  }
  if (type.is_timestamp() && !table.hive) MakeIsoTimestamp(&text);
  return text.empty() ? table.default_partition : text;
}

Result<BatchPtr> ParsePartitionValues(const FileTable& table,
                                      const std::vector<PartitionValues>& partitions) {
  std::vector<ArrayPtr> columns;
  for (const Field& key : table.partition_columns) {
    ARROW_ASSIGN_OR_RAISE(auto builder, arrow::MakeBuilder(ToArrow(key.type)));
    for (const PartitionValues& values : partitions) {
      const std::string& text = values[columns.size()];
      if (AppendPartitionValue(table, key.type, text, builder.get()).ok()) continue;
      return Error("partition {} of table {}: '{}' is not a value of column '{}', which is {}",
                   Excerpt(table.PartitionName(values)), table.name.ToString(), Excerpt(text),
                   key.name, key.type.ToString());
    }
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), builder->Finish());
  }
  return arrow::RecordBatch::Make(ToArrow(table.partition_columns), std::ssize(partitions),
                                  std::move(columns));
}

Status CheckPartitionValues(const FileTable& table, const PartitionValues& values) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (IsValidUtf8(values[i])) continue;
    return Error("partition key '{}' got '{}', which is not UTF-8 text",
                 table.partition_columns[i].name, Excerpt(values[i], 60));
  }
  ARROW_RETURN_NOT_OK(CheckDirectoryPath(table.location, table.PartitionName(values)));
  if (!table.hive || table.catalog->metastore() == nullptr) return Status::OK();
  return CheckMetastorePartition(table.partition_keys(), values);
}

}  // namespace inlet::files
