#include "mysql/binlog/binary_json.h"

#include <arrow/util/base64.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "mysql/binlog/byte_reader.h"
#include "types/time_text.h"

namespace inlet::mysql {
namespace {

enum JsonType : uint8_t {
  kSmallObject = 0,
  kLargeObject = 1,
  kSmallArray = 2,
  kLargeArray = 3,
  kLiteral = 4,
  kInt16 = 5,
  kUint16 = 6,
  kInt32 = 7,
  kUint32 = 8,
  kInt64 = 9,
  kUint64 = 10,
  kJsonDouble = 11,
  kJsonString = 12,
  kOpaque = 15,
};

/// The types of SQL values that JSON shows in a form of their own.
enum OpaqueType : uint8_t {
  kOpaqueTimestamp = 7,
  kOpaqueDate = 10,
  kOpaqueTime = 11,
  kOpaqueDateTime = 12,
  kOpaqueDecimal = 246,
};

class JsonPrinter {
 public:
  /// Sound JSON grows at most so much as text. In damaged JSON, entries can share a value.
  JsonPrinter(size_t bytes, JsonStyle style, std::string& out)
      : style_(style), out_(out), limit_(out.size() + 8 * bytes + 64) {}

  bool Print(uint8_t type, std::string_view bytes, int depth) {
    constexpr int kMostDepth = 101;  // MySQL's limit.
    if (depth > kMostDepth || out_.size() > limit_) return false;
    if (type <= kLargeArray) return PrintContainer(type, bytes, depth);
    ByteReader reader(bytes);
    switch (type) {
      case kLiteral: {
        const uint8_t literal = reader.Byte();
        out_ += literal == 0 ? "null" : literal == 1 ? "true" : "false";
        break;
      }
      case kInt16:
        AppendInteger(static_cast<int16_t>(reader.Integer(2)), &out_);
        break;
      case kInt32:
        AppendInteger(static_cast<int32_t>(reader.Integer(4)), &out_);
        break;
      case kInt64:
        AppendInteger(static_cast<int64_t>(reader.Integer(8)), &out_);
        break;
      case kUint16:
      case kUint32:
      case kUint64:
        out_ += std::to_string(reader.Integer(type == kUint16 ? 2 : type == kUint32 ? 4 : 8));
        break;
      case kJsonDouble:
        return PrintDouble(std::bit_cast<double>(reader.Integer(8))) && reader.ok();
      case kJsonString:
        PrintString(ReadSized(reader));
        break;
      case kOpaque: {
        const uint8_t sql_type = reader.Byte();
        return PrintOpaque(sql_type, ReadSized(reader)) && reader.ok();
      }
      default:
        return false;
    }
    return reader.ok();
  }

 private:
  /// The size comes in groups of seven bits.
  static std::string_view ReadSized(ByteReader& reader) {
    uint64_t size = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      const uint8_t byte = reader.Byte();
      size |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return reader.Bytes(size);
  }

  bool PrintContainer(uint8_t type, std::string_view bytes, int depth) {
    const bool is_object = type <= kLargeObject;
    const size_t width = type == kLargeObject || type == kLargeArray ? 4 : 2;
    ByteReader header(bytes);
    const uint64_t count = header.Integer(width);
    header.Integer(width);
    ByteReader keys(header.Bytes(is_object ? count * (width + 2) : 0));
    ByteReader values(header.Bytes(count * (width + 1)));
    if (!header.ok()) return false;
    out_ += is_object ? '{' : '[';
    for (uint64_t index = 0; index < count; ++index) {
      if (index > 0) out_ += style_.has_spaces ? ", " : ",";
      if (is_object) {
        const uint64_t offset = keys.Integer(width);
        if (offset > bytes.size()) return false;
        PrintString(bytes.substr(offset, keys.Integer(2)));
        out_ += style_.has_spaces ? ": " : ":";
      }
      const uint8_t entry_type = values.Byte();
      std::string_view value = values.Bytes(width);
      if (entry_type < kLiteral || entry_type > (width == 4 ? kUint32 : kUint16)) {
        if (LittleEndian(value) > bytes.size()) return false;
        value = bytes.substr(LittleEndian(value));
      }
      if (!Print(entry_type, value, depth + 1)) return false;
    }
    out_ += is_object ? '}' : ']';
    return true;
  }

  void PrintString(std::string_view text) {
    constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
    out_ += '"';
    for (const char c : text) {
      if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') {
        out_ += c;
      } else if (const size_t index = kEscaped.find(c); index != kEscaped.npos) {
        out_.append({'\\', "\"\\bfnrt"[index]});
      } else {
        out_ += fmt::format("\\u{:04x}", static_cast<int>(c));
      }
    }
    out_ += '"';
  }

  /// The shortest digits that read back the same, placed as MySQL's `my_gcvt` places them.
  bool PrintDouble(double value) {
    constexpr int64_t kMostPlainDigits = 15;
    if (!std::isfinite(value)) return false;
    char buffer[64];
    const std::string_view scientific(
        buffer, std::to_chars(buffer, std::end(buffer), value, std::chars_format::scientific).ptr);
    const std::string_view mantissa = scientific.substr(0, scientific.find('e'));
    const int64_t exponent = ParseInteger(scientific.substr(mantissa.size() + 1)).value_or(0);
    const int64_t digits = std::ranges::count_if(mantissa, [](char c) { return c >= '0'; });
    if (exponent < -kMostPlainDigits || (exponent >= kMostPlainDigits && digits <= exponent + 1)) {
      out_ += fmt::format("{}e{}", mantissa, exponent);
      return true;
    }
    out_.append(buffer,
                std::to_chars(buffer, std::end(buffer), value, std::chars_format::fixed).ptr);
    if (style_.is_mysql_8 && value == std::trunc(value)) out_ += ".0";
    return true;
  }

  void PrintTime(uint8_t type, uint64_t packed) {
    out_ += '"';
    if (static_cast<int64_t>(packed) < 0) {
      out_ += '-';
      packed = -packed;
    }
    const uint64_t time = packed >> 24;
    if (type != kOpaqueTime) {
      const uint64_t date = time >> 17;
      out_ += fmt::format("{:04}-{:02}-{:02}", (date >> 5) / 13, (date >> 5) % 13, date & 31);
    }
    if (type != kOpaqueDate) {
      out_ += fmt::format("{}{:02}:{:02}:{:02}.{:06}", type == kOpaqueTime ? "" : " ",
                          time >> 12 & (type == kOpaqueTime ? 0x3FF : 31), time >> 6 & 63,
                          time & 63, packed & 0xFFFFFF);
    }
    out_ += '"';
  }

  bool PrintOpaque(uint8_t type, std::string_view bytes) {
    ByteReader reader(bytes);
    if (type == kOpaqueDecimal) {
      const uint8_t precision = reader.Byte();
      const uint8_t scale = reader.Byte();
      return AppendDecimalCell(reader.rest(), precision, scale, out_);
    }
    if (type == kOpaqueTimestamp || (type >= kOpaqueDate && type <= kOpaqueDateTime)) {
      PrintTime(type, reader.Integer(8));
    } else {
      constexpr size_t kLineLength = 76;
      const std::string encoded = arrow::util::base64_encode(bytes);
      const std::string_view line_break = style_.is_mysql_8 ? "\\n" : "\n";
      out_ += fmt::format("\"base64:type{}:", type);
      for (size_t at = 0; at < encoded.size(); at += kLineLength) {
        out_.append(at > 0 ? line_break : "").append(encoded, at, kLineLength);
      }
      out_ += '"';
    }
    return reader.ok();
  }

  const JsonStyle style_;
  std::string& out_;
  const size_t limit_;
};

}  // namespace

bool AppendJsonCell(std::string_view bytes, JsonStyle style, std::string& out) {
  if (bytes.empty()) {
    out += "null";
    return true;
  }
  return JsonPrinter(bytes.size(), style, out).Print(bytes[0], bytes.substr(1), 0);
}

}  // namespace inlet::mysql
