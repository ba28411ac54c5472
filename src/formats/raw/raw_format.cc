#include "formats/raw/raw_format.h"

#include <arrow/api.h>

#include <algorithm>
#include <bit>

#include "base/charset.h"
#include "base/text.h"
#include "formats/rows/row_decoder.h"
#include "formats/text/line_format.h"

namespace inlet {
namespace {

static_assert(std::endian::native == std::endian::little);

const Option<std::string> kCharset({.name = "charset",
                                    .default_value = "UTF-8",
                                    .help = "The character set of a string."});
const Option<std::string> kEndianness({.name = "endianness",
                                       .default_value = "big-endian",
                                       .choices = {"big-endian", "little-endian"},
                                       .help = "The byte order of a number."});

/// How the one column becomes bytes.
struct RawLayout {
  Type type;
  /// Of a number or boolean; else 0.
  size_t width = 0;
  bool is_big_endian = false;
  Charset charset;
};

class RawDecoder final : public RowDecoder {
 public:
  RawDecoder(RawLayout layout, const Fields& columns)
      : RowDecoder(columns, BadFields(false, "")), layout_(std::move(layout)) {}

 private:
  Status Decode(std::string_view message) override {
    if (message.data() != nullptr && !rows().children().empty()) {
      ARROW_RETURN_NOT_OK(AppendValue(message, &rows().children()[0]));
    }
    rows().CloseRow();
    return Status::OK();
  }

  Status AppendValue(std::string_view bytes, ColumnBuffer* column) {
    if (layout_.width == 0) {
      column->AppendBytes(layout_.type.is_string() ? layout_.charset.ToUtf8(bytes) : bytes);
    } else if (bytes.size() != layout_.width) {
      return Error("field '{}': {} takes {}, and the message has {}; declare the column BYTES",
                   column->path(), layout_.type.ToString(),
                   Count(static_cast<int64_t>(layout_.width), "byte"), bytes.size());
    } else if (layout_.type.id == TypeId::kBoolean) {
      column->Append(bytes[0] != 0);
    } else {
      std::string value(bytes);
      if (layout_.is_big_endian) std::ranges::reverse(value);
      column->AppendFixed(value.data());
    }
    return Status::OK();
  }

  RawLayout layout_;
};

class RawEncoder final : public RowEncoder {
 public:
  explicit RawEncoder(RawLayout layout) : layout_(std::move(layout)) {}

  Status AppendRow(const arrow::ArrayVector& columns, int64_t row, std::string* out) override {
    const arrow::Array& values = *columns[0];
    if (values.IsNull(row)) return Status::OK();
    if (layout_.width == 0) {
      const std::string_view bytes = BytesAt(values, row);
      out->append(layout_.type.is_string() ? layout_.charset.FromUtf8(bytes) : bytes);
    } else if (layout_.type.id == TypeId::kBoolean) {
      out->push_back(BooleanAt(values, row) ? 1 : 0);
    } else {
      const auto width = static_cast<int64_t>(layout_.width);
      out->append(values.data()->GetValues<char>(1, (values.offset() + row) * width), width);
      if (layout_.is_big_endian) std::reverse(out->end() - width, out->end());
    }
    return Status::OK();
  }

 private:
  bool IsNullMessage(const arrow::ArrayVector& columns, int64_t row) const override {
    return columns[0]->IsNull(row);
  }

  RawLayout layout_;
};

class RawFormat final : public LineFormat {
 public:
  RawFormat(std::string charset, bool is_big_endian, const TextCodec* codec)
      : LineFormat("raw", ".txt", codec),
        charset_(std::move(charset)),
        is_big_endian_(is_big_endian) {}

  Result<std::unique_ptr<MessageDecoder>> MakeDecoder(const Fields& declared,
                                                      const Fields& columns) const override {
    ARROW_ASSIGN_OR_RAISE(RawLayout layout, MakeLayout(declared));
    return std::make_unique<RawDecoder>(std::move(layout), columns);
  }

 private:
  Result<std::unique_ptr<RowEncoder>> MakeRowEncoder(const Fields& declared) const override {
    ARROW_ASSIGN_OR_RAISE(RawLayout layout, MakeLayout(declared));
    return std::make_unique<RawEncoder>(std::move(layout));
  }

  Result<RawLayout> MakeLayout(const Fields& declared) const {
    if (declared.size() != 1) {
      return Error("format 'raw' holds one physical column, not {}; use 'csv' or 'json'",
                   declared.size());
    }
    RawLayout layout{.type = declared[0].type, .is_big_endian = is_big_endian_};
    const Type& type = layout.type;
    if (type.id == TypeId::kBoolean) {
      layout.width = 1;
    } else if (type.is_numeric() && type.id != TypeId::kDecimal) {
      layout.width = ToArrow(type)->byte_width();
    } else if (!type.is_string() && !type.is_binary()) {
      return Error("format 'raw' cannot hold {}; declare column '{}' STRING and cast it",
                   type.ToString(), declared[0].name);
    }
    ARROW_ASSIGN_OR_RAISE(layout.charset, Charset::Find(charset_));
    return layout;
  }

  std::string charset_;
  bool is_big_endian_;
};

Result<std::shared_ptr<const Format>> MakeRaw(const FormatRequest& request) {
  ARROW_ASSIGN_OR_RAISE(std::string charset, request.options.Get(kCharset));
  ARROW_RETURN_NOT_OK(Locate(Charset::Find(charset).status(), request.options.SpanOf(kCharset)));
  ARROW_ASSIGN_OR_RAISE(const std::string endianness, request.options.Get(kEndianness));
  ARROW_ASSIGN_OR_RAISE(const TextCodec* codec, CodecOfTable(request.table_options));
  return std::make_shared<RawFormat>(std::move(charset), endianness == "big-endian", codec);
}

}  // namespace

FormatDefinition DefineRawFormat() {
  return {.info = {"raw", "The whole message or line as one column.", {&kCharset, &kEndianness}},
          .make = MakeRaw};
}

}  // namespace inlet
