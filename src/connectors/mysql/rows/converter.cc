#include "connectors/mysql/rows/converter.h"

#include <arrow/util/base64.h>
#include <arrow/util/string.h>

#include "base/text.h"
#include "base/utf8.h"
#include "connectors/mysql/rows/geometry.h"
#include "formats/rows/stored_values.h"
#include "types/time_text.h"

namespace inlet::mysql {
namespace {

constexpr int kMostDecimalDigits = 38;

bool IsDated(Kind kind) {
  return kind == Kind::kDate || kind == Kind::kDateTime || kind == Kind::kTimestamp;
}

bool CanRead(const Column& column, const Type& declared) {
  using enum Kind;
  const Kind kind = column.kind();
  const bool is_text = (kind == kString && column.charset != kBinaryCharset) || kind == kEnum;
  const bool is_whole = kind == kInteger || kind == kYear || kind == kBit;
  if (kind == kUnknown) return false;
  if (declared.is_string()) return true;
  if (declared.is_binary()) return kind == kString || kind == kBit || kind == kJson;
  if (declared.is_integer()) {
    return is_whole || is_text || (kind == kDecimal && column.scale == 0) || kind == kDate ||
           (declared.id == TypeId::kBigInt && (kind == kTime || kind == kDateTime));
  }
  if (declared.is_numeric()) {
    return is_whole || is_text || kind == kDecimal || kind == kFloat || kind == kDouble;
  }
  switch (declared.id) {
    case TypeId::kBoolean:
      return kind == kInteger || kind == kBit || is_text;
    case TypeId::kDate:
      return kind == kDate;
    case TypeId::kTime:
      return kind == kTime;
    case TypeId::kTimestamp:
      return IsDated(kind);
    case TypeId::kTimestampLtz:
      return kind == kTimestamp;
    case TypeId::kArray:
      return kind == kSet && declared.fields[0].type.is_string();
    default:
      return false;
  }
}

Type IntegerType(const Column& column) {
  if (column.type == "bigint" && column.is_unsigned) return Type::Decimal(20, 0);
  const bool is_long = column.type == "bigint" || (column.type == "int" && column.is_unsigned);
  return Type::Of(is_long ? TypeId::kBigInt : TypeId::kInt);
}

template <typename T>
bool AppendIfAny(const std::optional<T>& value, ColumnBuffer& out) {
  if (value) out.Append(*value);
  return value.has_value();
}

}  // namespace

std::optional<Type> NaturalType(const Column& column) {
  switch (column.kind()) {
    case Kind::kUnknown:
      return std::nullopt;
    case Kind::kInteger:
    case Kind::kYear:
      return IntegerType(column);
    case Kind::kFloat:
      return Type::Of(TypeId::kFloat);
    case Kind::kDouble:
      return Type::Of(TypeId::kDouble);
    case Kind::kDecimal:
      if (column.precision > kMostDecimalDigits) return Type::String();
      return Type::Decimal(column.precision, column.scale);
    case Kind::kBit:
      return column.precision == 1 ? Type::Of(TypeId::kBoolean) : Type::Bytes();
    case Kind::kDate:
      return Type::Of(TypeId::kDate);
    case Kind::kTime:
      return Type::Of(TypeId::kBigInt);
    case Kind::kDateTime:
    case Kind::kTimestamp:
      return Type::Timestamp(column.precision <= 3 ? 3 : 6);
    case Kind::kString:
      return column.charset == kBinaryCharset ? Type::Bytes() : Type::String();
    default:
      return Type::String();
  }
}

Status CheckReadable(const Column& column, const Type& declared) {
  if (CanRead(column, declared)) return Status::OK();
  const std::optional<Type> natural = NaturalType(column);
  return Error("column '{}' is {} in MySQL, which cannot be read as {}; {}", Excerpt(column.name),
               column.TypeText(), declared.WithNullable(true).ToString(),
               natural ? "declare it " + natural->ToString() : "leave it out");
}

bool DropsFraction(const Column& column, const Type& declared) {
  if (declared.id == TypeId::kDecimal) {
    return column.kind() == Kind::kDouble || column.kind() == Kind::kFloat ||
           column.scale > declared.scale;
  }
  if (declared.id == TypeId::kFloat) return column.kind() == Kind::kDouble;
  if (declared.id == TypeId::kTime) return column.precision > 3;
  return declared.is_timestamp() && column.precision > declared.precision;
}

Result<Converter> Converter::Make(const Column& column, const Type& declared,
                                  const Capture& capture, const ZoneOffsets& server_zone,
                                  TextDecoders& decoders) {
  ARROW_RETURN_NOT_OK(CheckReadable(column, declared));
  Converter converter;
  converter.column_ = column;
  converter.kind_ = column.kind();
  converter.is_binary_ = column.charset == kBinaryCharset;
  converter.may_merge_keys_ =
      column.key_part > 0 && (DropsFraction(column, declared) || declared.id == TypeId::kBoolean);
  converter.zone_ = capture.zone ? &*capture.zone : nullptr;
  converter.server_zone_ = &server_zone;
  if (converter.is_binary_) converter.binary_form_ = capture.binary_form;
  if (converter.kind_ == Kind::kString) {
    ARROW_ASSIGN_OR_RAISE(converter.decoder_, decoders.Get(column.charset));
  }
  return converter;
}

bool Converter::IsZeroDate(const Value& value) const {
  if (kind_ == Kind::kTimestamp) return value.integer == 0;
  const CivilDate date = UnpackDate(static_cast<int64_t>(value.integer));
  return date.year == 0 || !IsValidDate(date);
}

int64_t Converter::EpochMicros(const Value& value) const {
  const auto number = static_cast<int64_t>(value.integer);
  if (kind_ == Kind::kTimestamp || kind_ == Kind::kTime) return number;
  if (IsZeroDate(value)) return 0;
  return DaysFromCivil(UnpackDate(number)) * kMicrosPerDay + number % kMicrosPerDay;
}

int64_t Converter::Count(int64_t micros) const {
  if (kind_ == Kind::kDate) return micros / kMicrosPerDay;
  return kind_ == Kind::kDateTime && column_.precision <= 3 ? micros / 1'000 : micros;
}

std::optional<Int128> Converter::WholeNumber(const Value& value) {
  if (kind_ == Kind::kInteger || kind_ == Kind::kYear || kind_ == Kind::kBit) return value.integer;
  if (IsDated(kind_) || kind_ == Kind::kTime) return Count(EpochMicros(value));
  return ParseInteger(Text(value).value_or(""));
}

std::optional<std::string_view> Converter::Text(const Value& value) {
  text_.clear();
  switch (kind_) {
    case Kind::kString:
      if (!is_binary_) return decoder_->ToUtf8(value.bytes);
      if (binary_form_ == Capture::BinaryForm::kBytes) {
        return IsValidUtf8(value.bytes) ? std::optional(value.bytes) : std::nullopt;
      }
      return text_ = binary_form_ == Capture::BinaryForm::kHex
                         ? ToLower(arrow::HexEncode(value.bytes))
                         : arrow::util::base64_encode(value.bytes);
    case Kind::kFloat:
      AppendFloat(static_cast<float>(value.real), &text_);
      return text_;
    case Kind::kDouble:
      AppendDouble(value.real, &text_);
      return text_;
    case Kind::kGeometry:
      if (!AppendGeometryJson(value.bytes, text_)) return std::nullopt;
      return text_;
    case Kind::kTimestamp:
      inlet::AppendTimestamp(EpochTime::FromTicks(EpochMicros(value), kMicrosPerSecond),
                             column_.precision, &text_);
      text_[text_.find(' ')] = 'T';
      return text_ += 'Z';
    case Kind::kDecimal:
    case Kind::kEnum:
    case Kind::kSet:
    case Kind::kJson:
      return value.bytes;
    default:
      if (kind_ == Kind::kBit && column_.precision == 1)
        return value.integer != 0 ? "true" : "false";
      inlet::AppendDecimal(*WholeNumber(value), 0, &text_);
      return text_;
  }
}

bool Converter::IsExact(const Value& value, const Type& declared) {
  switch (declared.id) {
    case TypeId::kBoolean:
      return value.integer == 0 || value.integer == 1;
    case TypeId::kFloat:
      return static_cast<float>(value.real) == value.real;
    case TypeId::kDecimal: {
      const std::string_view text = *Text(value);
      const size_t kept = std::min(text.find('.'), text.size()) + 1 + declared.scale;
      return text.find_first_not_of('0', kept) == text.npos;
    }
    default: {
      int64_t unit = 1;
      for (int digit = declared.id == TypeId::kTime ? 3 : declared.precision; digit < 6; ++digit) {
        unit *= 10;
      }
      return value.integer % unit == 0;
    }
  }
}

bool Converter::AppendTimestamp(const Value& value, ColumnBuffer& out) const {
  EpochTime time = EpochTime::FromTicks(EpochMicros(value), kMicrosPerSecond);
  if (kind_ == Kind::kTimestamp && out.type().id == TypeId::kTimestamp) {
    time = time.PlusSeconds(zone_ != nullptr ? zone_->OffsetAtInstant(time.seconds)
                                             : server_zone_->At(time.seconds));
  }
  int64_t ticks = 0;
  const int precision = out.type().precision;
  if (!time.Truncate(precision).ToTicks(TicksPerSecond(precision), &ticks)) return false;
  out.Append(ticks);
  return true;
}

bool Converter::AppendBytes(const Value& value, ColumnBuffer& out) {
  if (kind_ == Kind::kBit) {
    // Debezium puts the low byte first.
    const auto bits = static_cast<uint64_t>(value.integer);
    out.AppendBytes({reinterpret_cast<const char*>(&bits),
                     std::min<size_t>((column_.precision + 7) / 8, sizeof bits)});
  } else {
    const bool is_raw = is_binary_ && binary_form_ == Capture::BinaryForm::kBytes;
    out.AppendBytes(is_raw ? value.bytes : *Text(value));
  }
  return true;
}

bool Converter::Append(const Value& value, ColumnBuffer& out) {
  if (IsDated(kind_) && column_.nullable && IsZeroDate(value)) {
    out.AppendNull();
    return true;
  }
  const Type& type = out.type();
  if (may_merge_keys_ && !IsExact(value, type)) return false;
  const bool is_real = kind_ == Kind::kFloat || kind_ == Kind::kDouble;
  switch (type.id) {
    case TypeId::kBoolean:
      out.Append<bool>(kind_ == Kind::kInteger || kind_ == Kind::kBit
                           ? value.integer == 1
                           : EqualsIgnoreCase(*Text(value), "true"));
      return true;
    case TypeId::kTinyInt:
    case TypeId::kSmallInt:
    case TypeId::kInt:
    case TypeId::kBigInt:
    case TypeId::kDate: {
      const std::optional<Int128> number = WholeNumber(value);
      return number && *number <= INT64_MAX && out.AppendInteger(static_cast<int64_t>(*number));
    }
    case TypeId::kFloat:
      return AppendIfAny(is_real ? static_cast<float>(value.real) : ParseFloat(*Text(value)), out);
    case TypeId::kDouble:
      return AppendIfAny(is_real ? value.real : ParseDouble(*Text(value)), out);
    case TypeId::kDecimal:
      return AppendIfAny(kind_ == Kind::kInteger || kind_ == Kind::kBit
                             ? RescaleDecimal(value.integer, 0, type.precision, type.scale)
                             : ParseDecimal(*Text(value), type.precision, type.scale).unscaled,
                         out);
    case TypeId::kTime:
      if (value.integer < 0 || value.integer >= kMicrosPerDay) return false;
      out.Append(static_cast<int32_t>(value.integer / 1'000));
      return true;
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      return AppendTimestamp(value, out);
    case TypeId::kBinary:
    case TypeId::kVarBinary:
      return AppendBytes(value, out);
    case TypeId::kArray:
      for (const std::string& label : SplitText(value.bytes, ',')) {
        AppendStoredBytes(label, out.children().data());
      }
      out.CloseCollection();
      return true;
    default: {
      const std::optional<std::string_view> text = Text(value);
      if (text) kind_ == Kind::kString ? out.AppendBytes(*text) : AppendStoredBytes(*text, &out);
      return text.has_value();
    }
  }
}

Status Converter::Refusal(const Value& value, const TableId& table, const Type& declared) {
  if (is_binary_ && kind_ == Kind::kString) {
    return Error(
        "column '{}' of {} has bytes that are not UTF-8 text; declare it BYTES and run again. A "
        "Hudi table that has it as STRING cannot change that: give the sink a new 'path'",
        Excerpt(column_.name), table.ToString());
  }
  return Error(
      "column '{}' of {} has the value {}{}, which {} cannot hold; declare it {} and run "
      "again, and the job goes on from its checkpoint",
      Excerpt(column_.name), table.ToString(), Excerpt(Text(value).value_or("(damaged)")),
      kind_ == Kind::kTime ? " (in microseconds)" : "", declared.WithNullable(true).ToString(),
      NaturalType(column_)->ToString());
}

}  // namespace inlet::mysql
