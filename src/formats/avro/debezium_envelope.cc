#include "formats/avro/debezium_envelope.h"

#include <arrow/api.h>

#include "base/text.h"
#include "formats/avro/confluent_reader.h"
#include "formats/rows/row_decoder.h"
#include "formats/rows/row_encoder.h"

namespace inlet {
namespace {

enum EnvelopeField { kBefore, kAfter, kOperation };

class DebeziumAvroDecoder final : public RowDecoder {
 public:
  DebeziumAvroDecoder(std::shared_ptr<SchemaRegistry> registry,
                      std::shared_ptr<const AvroSchema> schema, const Fields& columns)
      : RowDecoder(WithRowKind(columns), BadFields(false, "")),
        envelope_(Type::Row(DebeziumEnvelopeOf(columns)), ""),
        reader_(std::move(registry), std::move(schema), &envelope_) {}

 private:
  Status Decode(std::string_view message) override {
    if (message.empty()) return Status::OK();
    envelope_.Truncate(0);
    ARROW_RETURN_NOT_OK(reader_.Read(message));
    if (envelope_.length() == 0) return Status::OK();
    const std::string_view operation = envelope_.children()[kOperation].BytesAt(0);
    if (operation == "c" || operation == "r") return AppendImage(RowKind::kInsert, kAfter);
    if (operation == "d") return AppendImage(RowKind::kDelete, kBefore);
    if (operation == "m") return Status::OK();
    if (operation == "t") return UnnamedRowsChanged("TRUNCATE");
    if (operation != "u") return Error("unknown 'op' value '{}'", Excerpt(operation, 40));
    ARROW_RETURN_NOT_OK(AppendImage(RowKind::kUpdateBefore, kBefore));
    return AppendImage(RowKind::kUpdateAfter, kAfter);
  }

  Status AppendImage(RowKind kind, EnvelopeField field) {
    ColumnBuffer& image = envelope_.children()[field];
    if (image.last_is_null()) {
      return Error("the message has no '{}'{}", image.path(),
                   field == kBefore ? kNoOldRowAdvice : "");
    }
    for (size_t i = 0; i < image.children().size(); ++i) {
      rows().children()[i].AppendCopy(image.children()[i], 0);
    }
    rows().children().back().Append(kind);
    rows().CloseRow();
    return Status::OK();
  }

  /// Holds the current message.
  ColumnBuffer envelope_;
  ConfluentReader reader_;
};

/// As in Flink, an update is written as a delete and an insert.
class DebeziumAvroEncoder final : public MessageEncoder {
 public:
  DebeziumAvroEncoder(std::unique_ptr<MessageEncoder> envelopes, const Fields& declared)
      : envelopes_(std::move(envelopes)),
        schema_(ToArrow(DebeziumEnvelopeOf(declared))),
        width_(static_cast<int>(declared.size())) {}

  Result<ArrayPtr> Encode(const arrow::RecordBatch& batch) override {
    arrow::TypedBufferBuilder<bool> is_present[2];
    arrow::StringBuilder operations;
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      const RowKind kind = batch.num_columns() > width_
                               ? ValueAt<RowKind>(*batch.column(width_), row)
                               : RowKind::kInsert;
      const bool adds = Adds(kind);
      ARROW_RETURN_NOT_OK(is_present[kBefore].Append(!adds));
      ARROW_RETURN_NOT_OK(is_present[kAfter].Append(adds));
      ARROW_RETURN_NOT_OK(operations.Append(adds ? "c" : "d"));
    }
    const arrow::ArrayVector values(batch.columns().begin(), batch.columns().begin() + width_);
    arrow::ArrayVector columns;
    for (const EnvelopeField field : {kBefore, kAfter}) {
      ARROW_ASSIGN_OR_RAISE(auto validity, is_present[field].Finish());
      columns.push_back(std::make_shared<arrow::StructArray>(
          schema_->field(field)->type(), batch.num_rows(), values, std::move(validity)));
    }
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), operations.Finish());
    return envelopes_->Encode(*arrow::RecordBatch::Make(schema_, batch.num_rows(), columns));
  }

 private:
  std::unique_ptr<MessageEncoder> envelopes_;
  std::shared_ptr<arrow::Schema> schema_;
  int width_;
};

}  // namespace

Fields DebeziumEnvelopeOf(const Fields& row) {
  return {{"before", Type::Row(row)}, {"after", Type::Row(row)}, {"op", Type::String()}};
}

std::unique_ptr<MessageDecoder> MakeDebeziumAvroDecoder(std::shared_ptr<SchemaRegistry> registry,
                                                        std::shared_ptr<const AvroSchema> schema,
                                                        const Fields& columns) {
  return std::make_unique<DebeziumAvroDecoder>(std::move(registry), std::move(schema), columns);
}

std::unique_ptr<MessageEncoder> MakeDebeziumAvroEncoder(std::unique_ptr<MessageEncoder> envelopes,
                                                        const Fields& declared) {
  return std::make_unique<DebeziumAvroEncoder>(std::move(envelopes), declared);
}

}  // namespace inlet
