#include "hudi/files/record_encoder.h"

#include <arrow/util/bit_util.h>

#include <algorithm>
#include <cstring>

#include "base/big_endian.h"
#include "formats/avro/avro_writer.h"
#include "hudi/files/avro_mapping.h"
#include "types/number_text.h"

namespace inlet::hudi {
namespace {

/// A union's branch, and then a number, a length or a decimal.
constexpr int64_t kMaxScalarBytes = 1 + sizeof(Int128);
constexpr uint8_t kNullBranchByte = 0;
constexpr uint8_t kValueBranchByte = 2;

template <typename T>
T Load(const uint8_t* values, int64_t index) {
  T value;
  std::memcpy(&value, values + index * sizeof value, sizeof value);
  return value;
}

uint8_t* PutZigzag(int64_t number, uint8_t* out) {
  uint64_t value = static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63);
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<uint8_t>(value | 0x80);
  *out = static_cast<uint8_t>(value);
  return out + 1;
}

}  // namespace

Result<RecordEncoder> RecordEncoder::Make(const TableSchema& schema) {
  RecordEncoder encoder;
  for (int i = 0; i < std::ssize(schema.stored_fields()); ++i) {
    const Field& field = schema.stored_fields()[i];
    const AvroType& declared = *schema.stored_avro()->root().children[i];
    const AvroType& avro = WithoutNull(declared);
    Column& column = encoder.columns_.emplace_back();
    const bool is_union = &avro != &declared;
    column.is_optional = is_union && declared.children.size() == 2 && declared.children[1] == &avro;
    if (column.is_optional || !is_union) column.form = ChooseForm(field.type, avro);
    column.fixed_size = static_cast<int>(avro.fixed_size);
    ARROW_ASSIGN_OR_RAISE(column.general, MakeAvroFieldWriter(schema.stored_avro(), i, field));
  }
  return encoder;
}

RecordEncoder::Form RecordEncoder::ChooseForm(const Type& type, const AvroType& avro) {
  switch (avro.kind) {
    case AvroType::Kind::kString:
    case AvroType::Kind::kBytes:
      return type.id != TypeId::kDecimal ? Form::kBytes : Form::kGeneral;
    case AvroType::Kind::kInt:
      return type.id == TypeId::kInt || type.id == TypeId::kDate ? Form::kInt : Form::kGeneral;
    case AvroType::Kind::kLong:
      if (type.id == TypeId::kTime) return Form::kGeneral;
      return type.is_timestamp() && type.precision == 3 ? Form::kMillis : Form::kLong;
    case AvroType::Kind::kDouble:
      return Form::kDouble;
    case AvroType::Kind::kFixed: {
      const bool always_fits = type.id == TypeId::kDecimal &&
                               avro.fixed_size >= arrow::DecimalType::DecimalSize(type.precision);
      return always_fits && avro.fixed_size < kMaxScalarBytes ? Form::kFixedDecimal
                                                              : Form::kGeneral;
    }
    default:
      return Form::kGeneral;
  }
}

inline uint8_t* RecordEncoder::Put(const Column& column, int64_t row, uint8_t* out) {
  if (column.is_optional) *out++ = kValueBranchByte;
  switch (column.form) {
    case Form::kBytes: {
      const auto start = Load<int32_t>(column.values, row);
      const int32_t size = Load<int32_t>(column.values, row + 1) - start;
      out = PutZigzag(size, out);
      if (size > 0) std::memcpy(out, column.text + start, size);
      return out + size;
    }
    case Form::kInt:
      return PutZigzag(Load<int32_t>(column.values, row), out);
    case Form::kLong:
      return PutZigzag(Load<int64_t>(column.values, row), out);
    case Form::kMillis:
      return PutZigzag(FloorDiv(Load<int64_t>(column.values, row), 1'000), out);
    case Form::kDouble:
      std::memcpy(out, column.values + row * sizeof(double), sizeof(double));
      return out + sizeof(double);
    default:
      for (int i = column.fixed_size - 1; i >= 0; --i)
        *out++ = column.values[row * sizeof(Int128) + i];
      return out;
  }
}

Status RecordEncoder::AppendRecord(const arrow::ArrayVector& arrays, int64_t row,
                                   arrow::BufferBuilder* out) {
  const int64_t start = out->length();
  ARROW_RETURN_NOT_OK(out->Reserve(sizeof(int32_t)));
  // In locals, which a store of a byte cannot change, and so in registers.
  uint8_t* next = out->mutable_data() + start + sizeof(int32_t);
  const uint8_t* end = out->mutable_data() + out->capacity();
  const auto advance = [&] { out->UnsafeAdvance(next - out->data() - out->length()); };
  for (const Column& column : columns_) {
    const int64_t index = column.offset + row;
    const bool is_null =
        column.validity != nullptr && !arrow::bit_util::GetBit(column.validity, index);
    const bool is_general = column.form == Form::kGeneral || (is_null && !column.is_optional);
    int64_t room = kMaxScalarBytes;
    if (is_general) {
      general_bytes_.clear();
      ARROW_RETURN_NOT_OK(column.general->AppendRow(arrays, row, &general_bytes_));
      room = std::ssize(general_bytes_);
    } else if (column.form == Form::kBytes) {
      room += Load<int32_t>(column.values, index + 1) - Load<int32_t>(column.values, index);
    }
    if (room > end - next) [[unlikely]] {
      advance();
      ARROW_RETURN_NOT_OK(out->Reserve(room));
      next = out->mutable_data() + out->length();
      end = out->mutable_data() + out->capacity();
    }
    if (is_general) {
      next = std::ranges::copy(general_bytes_, next).out;
    } else if (is_null) {
      *next++ = kNullBranchByte;
    } else {
      next = Put(column, index, next);
    }
  }
  advance();
  StoreBigEndian(static_cast<int32_t>(out->length() - start - sizeof(int32_t)),
                 out->mutable_data_as<char>() + start);
  return Status::OK();
}

Result<int64_t> RecordEncoder::Append(const arrow::RecordBatch& rows, int64_t first,
                                      int64_t enough_bytes, arrow::BufferBuilder* out) {
  const arrow::ArrayVector& arrays = rows.columns();
  for (size_t i = 0; i < columns_.size(); ++i) {
    Column& column = columns_[i];
    if (column.form == Form::kGeneral) continue;
    const arrow::ArrayData& data = *arrays[i]->data();
    column.validity = arrays[i]->null_count() > 0 ? data.GetValues<uint8_t>(0, 0) : nullptr;
    column.offset = data.offset;
    column.values = data.GetValues<uint8_t>(1, 0);
    if (column.form == Form::kBytes) column.text = data.GetValues<uint8_t>(2, 0);
  }
  int64_t row = first;
  do {
    ARROW_RETURN_NOT_OK(AppendRecord(arrays, row++, out));
  } while (row < rows.num_rows() && out->length() < enough_bytes);
  return row - first;
}

}  // namespace inlet::hudi
