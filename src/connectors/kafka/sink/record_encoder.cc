#include "connectors/kafka/sink/record_encoder.h"

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "types/rows.h"

namespace inlet::kafka {
namespace {

using arrow::compute::Filter;

// A change that takes a row away becomes a record without a value.
Result<ArrayPtr> EncodeUpserts(MessageEncoder& encoder, const BatchPtr& values,
                               const arrow::RecordBatch& changes) {
  arrow::BooleanBuilder has_value;
  arrow::Int64Builder picks;
  int64_t value_count = 0;
  for (const RowKind kind : RowKindsOf(changes)) {
    const bool adds = Adds(kind);
    ARROW_RETURN_NOT_OK(has_value.Append(adds));
    ARROW_RETURN_NOT_OK(adds ? picks.Append(value_count++) : picks.AppendNull());
  }
  // The other columns of a deletion may be NULL where the format allows none.
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr mask, has_value.Finish());
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum added, Filter(values, mask));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr messages, encoder.Encode(*added.record_batch()));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr indices, picks.Finish());
  return arrow::compute::Take(*messages, *indices);
}

// An update that keeps its key is one record, so that no reader sees the row go and come back.
Result<BatchPtr> DropReplacedRows(const BatchPtr& records, const arrow::RecordBatch& changes) {
  const auto keys =
      std::static_pointer_cast<arrow::BinaryArray>(records->GetColumnByName(kKeyColumn));
  const std::span<const RowKind> kinds = RowKindsOf(changes);
  arrow::BooleanBuilder kept;
  for (int64_t row = 0; row < changes.num_rows(); ++row) {
    const bool replaced = kinds[row] == RowKind::kUpdateBefore && row + 1 < changes.num_rows() &&
                          keys->GetView(row) == keys->GetView(row + 1);
    ARROW_RETURN_NOT_OK(kept.Append(!replaced));
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr mask, kept.Finish());
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum filtered, Filter(records, mask));
  return filtered.record_batch();
}

// Kafka has no time before 1970, and librdkafka would replace 0 by the present.
Status CheckTimestamps(const arrow::TimestampArray& times) {
  for (const std::optional<int64_t> micros : times) {
    if (!micros || *micros >= 1'000) continue;
    return Error(
        "a Kafka record's 'timestamp' must be after 1970-01-01 00:00:00 UTC, and a row's is {} ms "
        "from then; write NULL for the present time",
        *micros / 1'000);
  }
  return Status::OK();
}

}  // namespace

Result<RecordEncoder::Side> RecordEncoder::Side::Make(const RecordPart& part, const Fields& all) {
  Side side{.schema = ToArrow(part.fields)};
  ARROW_ASSIGN_OR_RAISE(side.encoder, part.format->MakeEncoder(part.fields));
  for (const std::string& name : part.column_names) {
    side.columns.push_back(
        static_cast<int>(std::ranges::find(all, name, &Field::name) - all.begin()));
  }
  return side;
}

BatchPtr RecordEncoder::Side::Select(const arrow::RecordBatch& rows) const {
  arrow::ArrayVector arrays;
  for (const int column : columns) arrays.push_back(rows.column(column));
  return arrow::RecordBatch::Make(schema, rows.num_rows(), std::move(arrays));
}

Result<RecordEncoder> RecordEncoder::Make(const Target& target) {
  RecordEncoder self(target);
  ARROW_ASSIGN_OR_RAISE(self.value_, Side::Make(target.layout.value, target.request.columns));
  if (target.layout.key.format) {
    ARROW_ASSIGN_OR_RAISE(self.key_, Side::Make(target.layout.key, target.request.columns));
  }
  return self;
}

Result<BatchPtr> RecordEncoder::Encode(const arrow::RecordBatch& rows) {
  std::vector<std::pair<std::string, ArrayPtr>> parts;
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr values, EncodeValues(rows));
  parts.emplace_back(kValueColumn, values);
  if (key_.encoder) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr keys, key_.encoder->Encode(*key_.Select(rows)));
    parts.emplace_back(kKeyColumn, keys);
  }
  const WriteRequest& request = target_->request;
  int next_column = static_cast<int>(request.columns.size());
  for (const std::string& key : request.metadata) {
    const ArrayPtr column = rows.column(next_column++);
    if (key == kTopicColumn) {
      // As in Flink, a table of one topic takes no other.
      if (target_->topics.names().size() == 1) continue;
      ARROW_RETURN_NOT_OK(CheckTopics(static_cast<const arrow::StringArray&>(*column)));
    } else if (key == kTimestampColumn) {
      ARROW_RETURN_NOT_OK(CheckTimestamps(static_cast<const arrow::TimestampArray&>(*column)));
    }
    parts.emplace_back(key, column);
  }
  BatchPtr records =
      arrow::RecordBatch::Make(arrow::schema({}), rows.num_rows(), arrow::ArrayVector());
  for (const auto& [name, column] : parts) {
    ARROW_ASSIGN_OR_RAISE(records, records->AddColumn(records->num_columns(), name, column));
  }
  if (target_->layout.upserts && request.changelog) return DropReplacedRows(records, rows);
  return records;
}

Result<ArrayPtr> RecordEncoder::EncodeValues(const arrow::RecordBatch& rows) {
  BatchPtr values = value_.Select(rows);
  const bool changes = target_->request.changelog;
  if (target_->layout.upserts && changes) return EncodeUpserts(*value_.encoder, values, rows);
  if (target_->layout.value.format->is_changelog()) {
    ArrayPtr kinds = rows.columns().back();
    if (!changes) {
      const arrow::Int8Scalar insert(static_cast<int8_t>(RowKind::kInsert));
      ARROW_ASSIGN_OR_RAISE(kinds, arrow::MakeArrayFromScalar(insert, rows.num_rows()));
    }
    ARROW_ASSIGN_OR_RAISE(
        values, values->AddColumn(values->num_columns(), std::string(kRowKindColumn), kinds));
  }
  return value_.encoder->Encode(*values);
}

Status RecordEncoder::CheckTopics(const arrow::StringArray& topics) const {
  std::unordered_set<std::string_view> checked;
  for (const std::optional<std::string_view> topic : topics) {
    if (topic && !checked.insert(*topic).second) continue;
    if (!topic || !target_->topics.Matches(std::string(*topic))) {
      return Error("a row's 'topic' is {}, which is not among the table's topics, '{}'",
                   topic ? fmt::format("'{}'", Excerpt(*topic)) : "NULL",
                   Excerpt(target_->topics.text()));
    }
    ARROW_RETURN_NOT_OK(CheckTopicName(std::string(*topic)));
  }
  return Status::OK();
}

}  // namespace inlet::kafka
