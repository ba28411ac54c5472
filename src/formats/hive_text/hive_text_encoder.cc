#include <arrow/array.h>

#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "formats/hive_text/hive_text_codec.h"
#include "formats/text/field_text.h"

namespace inlet {
namespace {

class HiveTextEncoder final : public RowEncoder {
 public:
  HiveTextEncoder(HiveTextLayout layout, Charset charset, Fields fields)
      : layout_(std::move(layout)), charset_(std::move(charset)), fields_(std::move(fields)) {}

  Status AppendRow(const arrow::ArrayVector& columns, int64_t row, std::string* out) override {
    line_.clear();
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (i > 0) line_.push_back(layout_.separators[0]);
      Append(*columns[i], row, fields_[i].type, 1);
    }
    out->append(charset_.FromUtf8(line_));
    return Status::OK();
  }

 private:
  void Append(const arrow::Array& values, int64_t row, const Type& type, int level) {
    if (values.IsNull(row)) {
      line_.append(layout_.null_text);
    } else if (type.is_string()) {
      AppendString(BytesAt(values, row), level);
    } else if (type.id == TypeId::kRow) {
      for (int i = 0; i < std::ssize(type.fields); ++i) {
        if (i > 0) line_.push_back(layout_.separators[level]);
        Append(ChildArray(values, i), row, ChildType(type, i), level + 1);
      }
    } else if (type.is_nested()) {
      AppendCollection(values, row, type, level);
    } else {
      PrintField(values, row, type, {.decimals = DecimalStyle::kPadded}, &line_);
    }
  }

  void AppendCollection(const arrow::Array& values, int64_t row, const Type& type, int level) {
    const bool is_map = type.id != TypeId::kArray;
    const auto elements = ElementsAt(values, row);
    for (const int32_t element : elements) {
      if (element != elements.front()) line_.push_back(layout_.separators[level]);
      Append(ChildArray(values, 0), element, ChildType(type, 0), level + (is_map ? 2 : 1));
      if (!is_map) continue;
      line_.push_back(layout_.separators[level + 1]);
      Append(ChildArray(values, 1), element, ChildType(type, 1), level + 2);
    }
  }

  void AppendString(std::string_view text, int level) {
    for (const char c : text) {
      const bool breaks_line = c == '\n' || c == '\r';
      const size_t separator = layout_.separators.find(c);
      if (breaks_line && layout_.escapes_line_breaks) {
        line_.append({*layout_.escape, c == '\n' ? 'n' : 'r'});
      } else if (layout_.escape && (c == layout_.escape || separator != std::string::npos)) {
        line_.append({*layout_.escape, c});
      } else {
        if (breaks_line || separator < static_cast<size_t>(level)) WarnOfSplit(text);
        line_.push_back(c);
      }
    }
  }

  void WarnOfSplit(std::string_view text) {
    if (std::exchange(warned_, true)) return;
    LogWarning(
        "the value '{}' holds a delimiter or line break, so readers will split it; give the table "
        "ESCAPED BY and 'serialization.escape.crlf' = 'true', or store it as PARQUET",
        Excerpt(text, 60));
  }

  HiveTextLayout layout_;
  Charset charset_;
  Fields fields_;
  std::string line_;
  bool warned_ = false;
};

}  // namespace

std::unique_ptr<RowEncoder> MakeHiveTextEncoder(HiveTextLayout layout, Charset charset,
                                                Fields declared) {
  return std::make_unique<HiveTextEncoder>(std::move(layout), std::move(charset),
                                           std::move(declared));
}

}  // namespace inlet
