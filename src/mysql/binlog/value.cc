#include "mysql/binlog/value.h"

#include <bit>

#include "mysql/binlog/binary_json.h"
#include "mysql/binlog/byte_reader.h"
#include "types/time_text.h"

namespace inlet::mysql {
namespace {

int64_t SignedInteger(std::string_view bytes) {
  const auto unused = static_cast<int>(64 - 8 * bytes.size());
  return static_cast<int64_t>(LittleEndian(bytes) << unused) >> unused;
}

/// Of a time whose hours, minutes and seconds have 10, 6 and 6 bits.
int64_t SecondsOfBits(uint64_t bits) {
  return static_cast<int64_t>((bits >> 12 & 0x3FF) * 3600 + (bits >> 6 & 63) * 60 + (bits & 63));
}

/// Of one that reads as decimal digits, `235959`.
int64_t SecondsOfDigits(int64_t digits) {
  return digits / 10'000 * 3600 + digits / 100 % 100 * 60 + digits % 100;
}

/// A fraction of 0 to 3 bytes counts in these.
constexpr int64_t kMicrosPerUnit[] = {0, 10'000, 100, 1};

int64_t FractionMicros(std::string_view bytes) {
  return static_cast<int64_t>(BigEndian(bytes)) * kMicrosPerUnit[bytes.size()];
}

/// With its fraction it is one number, offset so that it sorts as bytes.
int64_t DecodeTime(std::string_view bytes) {
  const size_t fraction_bits = 8 * (bytes.size() - 3);
  const int64_t number = static_cast<int64_t>(BigEndian(bytes)) - (0x800000LL << fraction_bits);
  const int64_t size = std::abs(number);
  const int64_t micros = SecondsOfBits(size >> fraction_bits) * kMicrosPerSecond +
                         (size & ((1 << fraction_bits) - 1)) * kMicrosPerUnit[bytes.size() - 3];
  return number < 0 ? -micros : micros;
}

int64_t DecodeTemporal(std::string_view bytes, const CellLayout& layout) {
  if (layout.kind == Kind::kDate) {
    const auto bits = static_cast<int32_t>(LittleEndian(bytes));
    return PackDate({bits >> 9, bits >> 5 & 15, bits & 31});
  }
  if (layout.kind == Kind::kTime) {
    if (!layout.is_old_time) return DecodeTime(bytes);
    return SecondsOfDigits(SignedInteger(bytes)) * kMicrosPerSecond;
  }
  if (layout.kind == Kind::kTimestamp) {
    if (layout.is_old_time) return static_cast<int64_t>(LittleEndian(bytes)) * kMicrosPerSecond;
    return static_cast<int64_t>(BigEndian(bytes.substr(0, 4))) * kMicrosPerSecond +
           FractionMicros(bytes.substr(4));
  }
  if (layout.is_old_time) {
    const auto digits = static_cast<int64_t>(LittleEndian(bytes) % 100'000'000'000'000);
    const auto date = static_cast<int32_t>(digits / 1'000'000);
    return PackDate({date / 10'000, date / 100 % 100, date % 100},
                    SecondsOfDigits(digits % 1'000'000) * kMicrosPerSecond);
  }
  // Above 17 bits of time, the date is packed as PackDate does it.
  const uint64_t bits = BigEndian(bytes.substr(0, 5));
  return static_cast<int64_t>(bits >> 17 & 0x3FFFFF) * kMicrosPerDay +
         SecondsOfBits(bits & 0x1FFFF) * kMicrosPerSecond + FractionMicros(bytes.substr(5));
}

bool AppendSetLabels(uint64_t members, const std::vector<std::string>& labels, std::string& out) {
  for (bool is_first = true; members != 0; members &= members - 1, is_first = false) {
    const auto index = static_cast<size_t>(std::countr_zero(members));
    if (index >= labels.size()) return false;
    out.append(is_first ? "" : ",").append(labels[index]);
  }
  return true;
}

}  // namespace

// Each side of the point is cut into groups of nine digits, with the short group outermost.
bool AppendDecimalCell(std::string_view bytes, int precision, int scale, std::string& out) {
  const int whole_digits = precision - scale;
  if (whole_digits < 0 || bytes.empty() ||
      bytes.size() != DecimalBytes(whole_digits) + DecimalBytes(scale)) {
    return false;
  }
  const uint8_t inverted = (bytes[0] & 0x80) == 0 ? 0xFF : 0;
  size_t next = 0;
  const auto read_group = [&](int digits) {
    int64_t group = 0;
    for (const size_t end = next + DecimalBytes(digits); next < end; ++next) {
      group = group << 8 | static_cast<uint8_t>(bytes[next] ^ inverted ^ (next == 0 ? 0x80 : 0));
    }
    return group;
  };
  if (inverted != 0) out += '-';
  const size_t start = out.size();
  for (int left = whole_digits; left > 0;) {
    const int digits = (left - 1) % 9 + 1;
    const int64_t group = read_group(digits);
    if (out.size() > start || group != 0)
      AppendPadded(group, out.size() > start ? digits : 1, &out);
    left -= digits;
  }
  if (out.size() == start) out += '0';
  if (scale > 0) out += '.';
  for (int left = scale; left > 0; left -= 9) {
    const int digits = std::min(left, 9);
    AppendPadded(read_group(digits), digits, &out);
  }
  return true;
}

bool DecodeCell(std::string_view bytes, const CellLayout& layout, const Column& column,
                JsonStyle style, std::string& scratch, Value& value) {
  bool is_sound = true;
  scratch.clear();
  switch (layout.kind) {
    case Kind::kInteger:
      value.integer = column.is_unsigned ? Int128{LittleEndian(bytes)} : SignedInteger(bytes);
      return true;
    case Kind::kFloat:
      value.real = std::bit_cast<float>(static_cast<uint32_t>(LittleEndian(bytes)));
      return true;
    case Kind::kDouble:
      value.real = std::bit_cast<double>(LittleEndian(bytes));
      return true;
    case Kind::kBit:
      value.integer = BigEndian(bytes);
      return true;
    case Kind::kYear:
      value.integer = bytes[0] == 0 ? 0 : 1900 + LittleEndian(bytes);
      return true;
    case Kind::kDate:
    case Kind::kTime:
    case Kind::kDateTime:
    case Kind::kTimestamp:
      value.integer = DecodeTemporal(bytes, layout);
      return true;
    case Kind::kEnum: {
      const uint64_t number = LittleEndian(bytes);
      if (number > column.labels.size()) return false;
      value.integer = number;
      value.bytes = number == 0 ? std::string_view("") : column.labels[number - 1];
      return true;
    }
    case Kind::kSet:
      value.integer = LittleEndian(bytes);
      is_sound = AppendSetLabels(LittleEndian(bytes), column.labels, scratch);
      break;
    case Kind::kDecimal:
      is_sound = AppendDecimalCell(bytes, layout.precision, layout.scale, scratch);
      break;
    case Kind::kJson:
      is_sound = AppendJsonCell(bytes, style, scratch);
      break;
    case Kind::kString:
    case Kind::kGeometry:
    case Kind::kUnknown:
      value.bytes = bytes;
      if (bytes.size() >= layout.padded_size || column.charset != kBinaryCharset) return true;
      scratch.assign(bytes).resize(layout.padded_size, '\0');
      break;
  }
  value.bytes = scratch;
  return is_sound;
}

}  // namespace inlet::mysql
