// Only the formats' tests include this.
#pragma once

#include <arrow/api.h>
#include <arrow/io/memory.h>

#include <string>
#include <vector>

#include "base/testing.h"
#include "formats/format.h"
#include "types/value_text.h"

namespace inlet {

using Lines = std::vector<std::string>;
using FormatPtr = std::shared_ptr<const Format>;

inline Type Of(TypeId id) { return Type::Of(id); }

inline const Type kInt = Of(TypeId::kInt);
inline const Fields kPair = {{"a", kInt}, {"b", Type::String()}};

inline FormatPtr NewFormat(const std::string& name, const Properties& options = {},
                           std::string_view zone = "Asia/Shanghai") {
  return Must(MakeFormat(name, options, name + ".", {.writer_zone = Must(TimeZone::Find(zone))}));
}

/// Returns each row as `1|abc|NULL`, after its kind if it has one.
inline Lines Show(const arrow::RecordBatch& batch, const Fields& fields) {
  EXPECT_OK(batch.ValidateFull());
  const bool has_kind = batch.num_columns() > std::ssize(fields);
  Lines lines;
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    Lines values;
    if (has_kind) {
      const auto& kinds = static_cast<const arrow::Int8Array&>(*batch.columns().back());
      values.push_back(Lines{"+I", "-U", "+U", "-D"}[kinds.Value(row)]);
    }
    for (int i = 0; i < std::ssize(fields); ++i) {
      values.push_back(ValueText(*batch.column(i), row, fields[i].type));
    }
    lines.push_back(fmt::format("{}", fmt::join(values, "|")));
  }
  return lines;
}

inline BatchPtr DecodeBatch(const FormatPtr& format, const Fields& fields, const Lines& messages) {
  const auto decoder = Must(format->MakeDecoder(fields, fields));
  for (const std::string& message : messages) Must(decoder->Append(message));
  return Must(decoder->Finish()).rows;
}

/// Returns the rows, and then `error: ...` for each message that was rejected.
inline Lines Decode(const FormatPtr& format, const Fields& declared, const Fields& columns,
                    const Lines& messages) {
  const auto decoder = Must(format->MakeDecoder(declared, columns));
  Lines errors;
  for (const std::string& message : messages) {
    if (const auto rows = decoder->Append(message); !rows.ok()) {
      errors.push_back("error: " + ErrorText(rows));
    }
  }
  Lines lines = Show(*Must(decoder->Finish()).rows, columns);
  lines.insert(lines.end(), errors.begin(), errors.end());
  return lines;
}

inline Lines Encode(const FormatPtr& format, const Fields& fields, const BatchPtr& batch) {
  const ArrayPtr array = Must(Must(format->MakeEncoder(fields))->Encode(*batch));
  Lines messages;
  for (const auto message : static_cast<const arrow::BinaryArray&>(*array)) {
    messages.emplace_back(message.value_or("<null>"));
  }
  return messages;
}

/// Returns the bytes of a file, written with a Spill after each batch.
inline std::string WriteFile(const FormatPtr& format, const Fields& fields,
                             const std::vector<BatchPtr>& batches) {
  const auto bytes = std::shared_ptr(Must(arrow::AllocateResizableBuffer(0)));
  const auto writer =
      Must(format->OpenWriter(std::make_shared<arrow::io::BufferOutputStream>(bytes), fields));
  for (const BatchPtr& batch : batches) {
    EXPECT_OK(writer->Write(*batch));
    EXPECT_OK(writer->Spill());
  }
  EXPECT_OK(writer->Close());
  return bytes->ToString();
}

inline std::shared_ptr<arrow::io::BufferReader> AsFile(std::string bytes) {
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
}

/// Returns the rows, with `line N: ...` for each rejected record and `error: ...` if reading fails.
/// It stops after every batch, and opens the file again at that position.
inline Lines ReadFile(const FormatPtr& format, const std::string& bytes, const Fields& declared,
                      const Fields& columns, FileRange range = {}) {
  const auto file = AsFile(bytes);
  Lines lines;
  const auto read = [&]() -> Status {
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const auto reader, format->OpenReader(file, range, declared, columns));
      ARROW_ASSIGN_OR_RAISE(const DecodedBatch batch, reader->Next());
      if (batch.rows == nullptr) return Status::OK();
      for (std::string& row : Show(*batch.rows, columns)) lines.push_back(std::move(row));
      for (const RejectedRecord& record : batch.rejected) {
        lines.push_back(fmt::format("line {}: {}", record.offset, record.error));
      }
      range.position = reader->position();
    }
  };
  if (const Status status = read(); !status.ok()) lines.push_back("error: " + status.message());
  return lines;
}

/// Returns a column of every type that all formats with a schema can hold.
inline Fields EveryType() {
  const Type point = Type::Row({{"x", Of(TypeId::kInt)}, {"at", Type::Timestamp(3)}});
  return {{"flag", Of(TypeId::kBoolean)},
          {"tiny", Of(TypeId::kTinyInt)},
          {"small", Of(TypeId::kSmallInt)},
          {"whole", Of(TypeId::kInt)},
          {"big", Of(TypeId::kBigInt)},
          {"single", Of(TypeId::kFloat)},
          {"twice", Of(TypeId::kDouble)},
          {"price", Type::Decimal(10, 2)},
          {"wide", Type::Decimal(38, 18)},
          {"text", Type::String()},
          {"bytes", Type::Bytes()},
          {"day", Of(TypeId::kDate)},
          {"moment", Type::Timestamp(3)},
          {"grid", Type::Array(Type::Array(Of(TypeId::kInt)))},
          {"places", Type::Map(Type::String(), point)},
          {"point", point}};
}

/// Returns rows of EveryType as Inlet writes them.
inline Lines EveryTypeAsJson() {
  return {R"({"flag":true,"tiny":-128,"small":32767,"whole":-2147483648,"big":9223372036854775807,)"
          R"("single":0.1,"twice":1.0E-300,"price":-12345678.91,)"
          R"("wide":-12345678901234567890.123456789012345678,"text":"中文 😀","bytes":"aGk=",)"
          R"("day":"2024-02-29","moment":"2026-03-01 09:15:00.12","grid":[[1,null],[],null,[2]],)"
          R"("places":{"a":{"x":1,"at":"1969-12-31 23:59:58.999"},"b":null},)"
          R"("point":{"x":7,"at":null}})",
          R"({"flag":null,"tiny":null,"small":null,"whole":null,"big":null,"single":null,)"
          R"("twice":null,"price":null,"wide":null,"text":null,"bytes":null,"day":null,)"
          R"("moment":null,"grid":null,"places":null,"point":null})",
          R"({"flag":false,"tiny":0,"small":0,"whole":0,"big":0,"single":"NaN","twice":-0.0,)"
          R"("price":1E+2,"wide":0,"text":"","bytes":"","day":"0001-01-01",)"
          R"("moment":"9999-12-31 23:59:59.999","grid":[],"places":{},)"
          R"("point":{"x":null,"at":"1500-06-01 00:00:00"}})"};
}

inline BatchPtr EveryTypeBatch() {
  return DecodeBatch(NewFormat("json"), EveryType(), EveryTypeAsJson());
}

}  // namespace inlet
