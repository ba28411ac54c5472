#include "connectors/kafka/record_decoder.h"

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace inlet::kafka {
namespace {

std::string_view KeyOf(const rd_kafka_message_t& record) {
  return {static_cast<const char*>(record.key), record.key_len};
}

std::string_view ValueOf(const rd_kafka_message_t& record) {
  return {static_cast<const char*>(record.payload), record.len};
}

// A dead letter keeps the value, or the key of a record that has none.
std::string_view ContentOf(const rd_kafka_message_t& record) {
  return record.payload != nullptr ? ValueOf(record) : KeyOf(record);
}

std::string DescribeMissingKey(const RecordLayout& layout) {
  const auto is_in_value = [&](const std::string& name) { return layout.value.Find(name); };
  const bool is_needed =
      layout.upserts || !std::ranges::all_of(layout.key.column_names, is_in_value);
  return fmt::format("the record has no key, which 'key.format' needs{}",
                     is_needed ? ""
                               : "; the value has every column, so remove 'key.format' and "
                                 "'key.fields' to read it");
}

std::string PlaceOf(const rd_kafka_message_t& record) {
  return fmt::format("topic '{}', partition {}, offset {}", rd_kafka_topic_name(record.rkt),
                     record.partition, record.offset);
}

}  // namespace

Result<std::unique_ptr<RecordDecoder>> RecordDecoder::Make(const RecordLayout& layout,
                                                           const ScanRequest& request,
                                                           bool has_dead_letters) {
  std::unique_ptr<RecordDecoder> self(new RecordDecoder(layout, has_dead_letters));
  for (const Field& column : request.columns) {
    // A column in both is the value's, except that a deletion has no value.
    const Field* in_key = layout.key.Find(column.name);
    if (in_key != nullptr && (layout.upserts || layout.value.Find(column.name) == nullptr)) {
      self->AddOutput(Origin::kKey, *in_key);
    } else {
      self->AddOutput(Origin::kValue, column);
    }
    self->output_names_.push_back(column.name);
  }
  for (const std::string& key : request.metadata) {
    ARROW_RETURN_NOT_OK(self->AddMetadata(key));
    self->output_names_.push_back(key);
  }
  if (layout.is_changelog()) self->output_names_.emplace_back(kRowKindColumn);

  ARROW_ASSIGN_OR_RAISE(self->value_.decoder, layout.value.format->MakeDecoder(
                                                  layout.value.fields, self->value_.columns));
  if (layout.key.format) {
    ARROW_ASSIGN_OR_RAISE(self->key_.decoder,
                          layout.key.format->MakeDecoder(layout.key.fields, self->key_.columns));
  }
  return self;
}

void RecordDecoder::AddOutput(Origin origin, const Field& field) {
  Fields& columns = (origin == Origin::kKey ? key_ : value_).columns;
  outputs_.push_back({origin, columns.size()});
  columns.push_back(field);
}

Status RecordDecoder::AddMetadata(const std::string& key) {
  if (const RecordMetadata* metadata = FindRecordMetadata(key)) {
    ARROW_ASSIGN_OR_RAISE(auto builder, arrow::MakeBuilder(ToArrow(metadata->key.type)));
    outputs_.push_back({Origin::kRecord, metadata_.size()});
    metadata_.push_back({metadata, std::move(builder)});
    return Status::OK();
  }
  for (const Field& field : layout_.value.format->metadata()) {
    if (key != std::string(kValueMetadataPrefix) + field.name) continue;
    AddOutput(Origin::kValue, {std::string(Format::kMetadataPrefix) + field.name, field.type});
    return Status::OK();
  }
  return Error("a Kafka record has no metadata '{}'", Excerpt(key));
}

Status RecordDecoder::Append(const rd_kafka_message_t& record, RecordOrigins& trail) {
  if (key_.decoder) return AppendKeyed(record, trail);
  const Result<int> rows = value_.decoder->Append(ValueOf(record));
  if (!rows.ok()) return Reject(record, layout_.value, rows.status());
  trail.Add(record.offset, ValueOf(record), *rows);
  return metadata_.empty() ? Status::OK() : AppendMetadata(record, *rows);
}

Status RecordDecoder::AppendKeyed(const rd_kafka_message_t& record, RecordOrigins& trail) {
  const Result<int> key_rows = key_.decoder->Append(KeyOf(record));
  if (!key_rows.ok()) {
    const std::string key = fmt::format("key '{}'", Excerpt(KeyOf(record)));
    return Reject(record, layout_.key, WithContext(key_rows.status(), key));
  }
  key_.rows += *key_rows;
  if (*key_rows == 0 && (layout_.upserts || record.len > 0)) {
    // Flink drops such a record under any options, so either format's option may skip it.
    NoteRejected(record, DescribeMissingKey(layout_));
    return Status::OK();
  }
  const bool deletes = layout_.upserts && record.payload == nullptr;
  const Result<int> value_rows = deletes ? Result<int>(1) : value_.decoder->Append(ValueOf(record));
  if (!value_rows.ok()) return Reject(record, layout_.value, value_rows.status());
  if (!deletes) value_.rows += *value_rows;
  ARROW_RETURN_NOT_OK(AppendPairs(*key_rows, *value_rows, deletes));
  trail.Add(record.offset, ContentOf(record), *key_rows * *value_rows);
  return AppendMetadata(record, *key_rows * *value_rows);
}

// One output row for each pair of the rows just decoded.
Status RecordDecoder::AppendPairs(int key_rows, int value_rows, bool deletes) {
  // Two arrays in one record would otherwise take memory by the product of their lengths.
  if (key_rows > 1 && int64_t{key_rows} * value_rows > 1'000'000) {
    return Error("a record's key holds {} and its value {}, which makes too many pairs",
                 Count(key_rows, "row"), Count(value_rows, "row"));
  }
  const auto kind = static_cast<int8_t>(deletes ? RowKind::kDelete : RowKind::kUpdateAfter);
  for (int32_t value = value_.rows - value_rows; value < value_.rows; ++value) {
    for (int32_t key = key_.rows - key_rows; key < key_.rows; ++key) {
      ARROW_RETURN_NOT_OK(key_.picks.Append(key));
      ARROW_RETURN_NOT_OK(deletes ? value_.picks.AppendNull() : value_.picks.Append(value));
      if (layout_.upserts) ARROW_RETURN_NOT_OK(upsert_kinds_.Append(kind));
    }
  }
  return Status::OK();
}

Status RecordDecoder::AppendMetadata(const rd_kafka_message_t& record, int rows) {
  for (const MetadataColumn& column : metadata_) {
    for (int row = 0; row < rows; ++row) {
      ARROW_RETURN_NOT_OK(column.metadata->append(record, *column.builder));
    }
  }
  return Status::OK();
}

Status RecordDecoder::Reject(const rd_kafka_message_t& record, const RecordPart& part,
                             const Status& error) {
  // Any other error, such as a schema registry's, is not the record's fault.
  if (IsTransient(error) || !error.IsInvalid()) return WithContext(error, PlaceOf(record));
  const bool is_key = &part == &layout_.key;
  // The job skips every rejected record if either format asks for it, but this one did not.
  const RecordPart& other = is_key ? layout_.value : layout_.key;
  if (other.format && other.format->ignores_errors() && !part.format->ignores_errors() &&
      !has_dead_letters_) {
    return Error("bad record at {}: {}; it starts: {}; '{}ignore-parse-errors' = 'true' skips it",
                 PlaceOf(record), error.message(), Excerpt(ContentOf(record)), part.option_prefix);
  }
  NoteRejected(record, error.message());
  return Status::OK();
}

void RecordDecoder::NoteRejected(const rd_kafka_message_t& record, std::string error) {
  pending_.rejected.push_back({.bytes = std::string(ContentOf(record)),
                               .error = std::move(error),
                               .origin = rd_kafka_topic_name(record.rkt),
                               .partition = record.partition,
                               .offset = record.offset});
}

Result<BatchPtr> RecordDecoder::FinishSide(Side& side) {
  ARROW_ASSIGN_OR_RAISE(DecodedBatch decoded, side.decoder->Finish());
  if (pending_.nulled_fields == 0) pending_.nulled_field_example = decoded.nulled_field_example;
  pending_.nulled_fields += decoded.nulled_fields;
  if (!key_.decoder) return decoded.rows;

  side.rows = 0;
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr picks, side.picks.Finish());
  arrow::ArrayVector columns;
  for (const ArrayPtr& column : decoded.rows->columns()) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), arrow::compute::Take(*column, *picks));
  }
  return arrow::RecordBatch::Make(decoded.rows->schema(), picks->length(), std::move(columns));
}

Result<DecodedBatch> RecordDecoder::Finish() {
  ARROW_ASSIGN_OR_RAISE(const BatchPtr values, FinishSide(value_));
  BatchPtr keys;
  if (key_.decoder) {
    ARROW_ASSIGN_OR_RAISE(keys, FinishSide(key_));
  }
  arrow::ArrayVector columns;
  for (const auto& [origin, index] : outputs_) {
    if (origin == Origin::kRecord) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), metadata_[index].builder->Finish());
    } else {
      columns.push_back((origin == Origin::kKey ? keys : values)->column(static_cast<int>(index)));
    }
  }
  if (layout_.upserts) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), upsert_kinds_.Finish());
  } else if (layout_.is_changelog()) {
    columns.push_back(values->columns().back());
  }
  arrow::FieldVector fields;
  for (const ArrayPtr& column : columns) {
    fields.push_back(arrow::field(output_names_[fields.size()], column->type()));
  }
  pending_.rows = arrow::RecordBatch::Make(arrow::schema(std::move(fields)), values->num_rows(),
                                           std::move(columns));
  return std::exchange(pending_, {});
}

}  // namespace inlet::kafka
