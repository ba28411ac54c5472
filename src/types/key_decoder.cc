#include <arrow/api.h>

#include <algorithm>
#include <cstring>

#include "types/key_encoder.h"
#include "types/key_values.h"

namespace inlet {
namespace {

/// A key column decoder builds one column from its encoded values.
class KeyColumnDecoder {
 public:
  explicit KeyColumnDecoder(std::shared_ptr<arrow::DataType> type) : type_(std::move(type)) {
    for (const auto& field : type_->fields()) children_.emplace_back(field->type());
  }

  /// Reads one value from bytes that go on until `end`, and returns where the value ends.
  const char* Read(const char* in, const char* end) {
    if (*in++ != kKeyValue) {
      AppendNull();
      return in + width_;
    }
    ++rows_;
    switch (form_) {
      case Form::kBoolean:
        *Grow(1) = *in;
        return in + 1;
      case Form::kInt8:
        return ReadNumber<int8_t>(in);
      case Form::kInt16:
        return ReadNumber<int16_t>(in);
      case Form::kInt32:
        return ReadNumber<int32_t>(in);
      case Form::kInt64:
        return ReadNumber<int64_t>(in);
      case Form::kFloat:
        return ReadNumber<float>(in);
      case Form::kDouble:
        return ReadNumber<double>(in);
      case Form::kDecimal:
        return ReadNumber<std::array<uint64_t, 2>>(in);
      case Form::kWideDecimal:
        return ReadNumber<std::array<uint64_t, 4>>(in);
      case Form::kBytes:
        return ReadBytes(in, end);
      case Form::kList:
        while (*in != kKeyEnd) in = children_.front().Read(in, end);
        offsets_.push_back(static_cast<int32_t>(children_.front().rows_));
        return in + 1;
      case Form::kStruct:
        for (KeyColumnDecoder& field : children_) in = field.Read(in, end);
    }
    return in;
  }

  Result<std::shared_ptr<arrow::ArrayData>> Finish() {
    auto array = arrow::ArrayData::Make(type_, rows_, {nullptr}, std::ssize(null_rows_));
    if (type_->id() == arrow::Type::NA) return array;
    if (!null_rows_.empty()) {
      ARROW_ASSIGN_OR_RAISE(array->buffers[0], arrow::AllocateBitmap(rows_));
      uint8_t* const bits = array->buffers[0]->mutable_data();
      std::fill_n(bits, array->buffers[0]->size(), 0xff);
      for (const int64_t row : null_rows_) arrow::bit_util::ClearBit(bits, row);
    }
    if (has_offsets()) {
      if ((children_.empty() ? size_ : children_.front().rows_) > INT32_MAX) {
        return Error("a batch of keys or aggregated values is above 2 GB; aggregate fewer rows");
      }
      array->buffers.push_back(arrow::Buffer::FromVector(std::move(offsets_)));
    }
    if (form_ == Form::kBoolean) {
      arrow::TypedBufferBuilder<bool> bits;
      ARROW_RETURN_NOT_OK(bits.Append(reinterpret_cast<const uint8_t*>(data_.data()), size_));
      ARROW_ASSIGN_OR_RAISE(array->buffers.emplace_back(), bits.Finish());
    } else if (!arrow::is_nested(type_->id())) {
      // An empty vector would give a buffer without an address, which some readers take for NULL.
      data_.resize(std::max<int64_t>(size_, 1));
      array->buffers.push_back(arrow::Buffer::FromVector(std::move(data_)));
    }
    for (KeyColumnDecoder& child : children_) {
      ARROW_ASSIGN_OR_RAISE(array->child_data.emplace_back(), child.Finish());
    }
    return array;
  }

 private:
  enum class Form {
    kBoolean,
    kInt8,
    kInt16,
    kInt32,
    kInt64,
    kFloat,
    kDouble,
    kDecimal,
    kWideDecimal,
    kBytes,
    kList,
    kStruct
  };

  static Form FormOf(const arrow::DataType& type) {
    if (type.id() == arrow::Type::BOOL) return Form::kBoolean;
    if (type.id() == arrow::Type::FLOAT) return Form::kFloat;
    if (type.id() == arrow::Type::DOUBLE) return Form::kDouble;
    if (arrow::is_binary_like(type.id())) return Form::kBytes;
    if (arrow::is_list_like(type.id())) return Form::kList;
    if (type.byte_width() <= 0) return Form::kStruct;
    constexpr Form kByWidth[] = {Form::kInt8,  Form::kInt16,   Form::kInt32,
                                 Form::kInt64, Form::kDecimal, Form::kWideDecimal};
    return kByWidth[std::countr_zero(static_cast<unsigned>(type.byte_width()))];
  }

  bool has_offsets() const { return form_ == Form::kBytes || form_ == Form::kList; }

  /// Returns room for more bytes, which are zero.
  char* Grow(int64_t bytes) {
    size_ += bytes;
    if (size_ > std::ssize(data_)) data_.resize(size_ + size_ / 2);
    return data_.data() + size_ - bytes;
  }

  template <typename Number>
  const char* ReadNumber(const char* in) {
    const auto number = LoadOrdered<Number>(in);
    std::memcpy(Grow(sizeof number), &number, sizeof number);
    return in + sizeof number;
  }

  const char* ReadBytes(const char* in, const char* end) {
    std::string_view bytes(in, end);
    bytes = bytes.substr(0, bytes.find(char{kKeyEnd}));
    in += bytes.size() + 1;
    for (size_t escape = 0; (escape = bytes.find(kKeyEscape)) != bytes.npos;) {
      bytes.copy(Grow(static_cast<int64_t>(escape)), escape);
      *Grow(1) = static_cast<char>(bytes[escape + 1] - 1);
      bytes.remove_prefix(escape + 2);
    }
    bytes.copy(Grow(std::ssize(bytes)), bytes.size());
    offsets_.push_back(static_cast<int32_t>(size_));
    return in;
  }

  void AppendNull() {
    null_rows_.push_back(rows_++);
    Grow(width_);
    if (has_offsets()) offsets_.push_back(offsets_.back());
    if (form_ != Form::kStruct) return;
    for (KeyColumnDecoder& field : children_) field.AppendNull();
  }

  std::shared_ptr<arrow::DataType> type_;
  Form form_ = FormOf(*type_);
  /// The bytes of a boolean or a number, or else 0.
  int width_ = form_ == Form::kBoolean ? 1 : std::max(0, type_->byte_width());
  std::vector<KeyColumnDecoder> children_;
  int64_t rows_ = 0;
  std::vector<int64_t> null_rows_;
  /// The first `size_` bytes of the data are in use.
  std::vector<char> data_;
  int64_t size_ = 0;
  std::vector<int32_t> offsets_ = {0};
};

}  // namespace

Result<arrow::ArrayVector> DecodeKeys(const arrow::DataTypeVector& types, std::string_view keys) {
  std::vector<KeyColumnDecoder> decoders(types.begin(), types.end());
  const char* const end = keys.data() + keys.size();
  for (const char* in = keys.data(); in < end;) {
    for (KeyColumnDecoder& decoder : decoders) in = decoder.Read(in, end);
  }
  arrow::ArrayVector columns;
  for (KeyColumnDecoder& decoder : decoders) {
    ARROW_ASSIGN_OR_RAISE(const auto data, decoder.Finish());
    columns.push_back(arrow::MakeArray(data));
  }
  return columns;
}

}  // namespace inlet
