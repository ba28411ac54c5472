#include "formats/avro/avro_reader.h"

#include <arrow/util/decimal.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "base/charset.h"
#include "base/varint.h"
#include "formats/avro/avro_json.h"

namespace inlet {
namespace {

using enum AvroType::Kind;

constexpr int64_t kFreeValues = 1 << 20;
constexpr int64_t kValuesPerByte = 16;

Status Malformed(std::string_view fault) {
  return Error("the bytes are not Avro of the expected schema: {}", fault);
}

Status AppendNumber(int64_t value, const AvroType& stored,
                    const std::optional<StoredCalendar>& calendar, ColumnBuffer* column) {
  const Type& type = column->type();
  if (calendar && calendar->is_hybrid && type.id == TypeId::kDate &&
      std::in_range<int32_t>(value)) {
    value = HybridToProlepticDays(value);
  }
  if (!type.is_timestamp() && type.id != TypeId::kTime) return AppendStoredInteger(value, column);
  const EpochTime time = EpochTime::FromTicks(value, stored.ticks_per_second);
  if (type.is_timestamp()) {
    const bool is_shifted = calendar && stored.is_instant();
    return AppendStoredTimestamp(
        is_shifted ? ToWallClock(time, calendar->zone, calendar->is_hybrid) : time, column);
  }
  if (time.days() != 0) return Error("field '{}': {} is not a time of day", column->path(), value);
  return AppendStoredInteger(time.Truncate(type.precision).millis(), column);
}

// Big-endian, in two's complement.
Status AppendDecimalBytes(std::string_view bytes, int scale, ColumnBuffer* column) {
  if (!bytes.empty() && bytes.size() <= sizeof(int64_t)) {
    int64_t value = static_cast<int8_t>(bytes[0]);
    for (const char byte : bytes.substr(1)) value = value << 8 | static_cast<uint8_t>(byte);
    return AppendStoredDecimal(value, scale, column);
  }
  const auto is_padding = [&] {
    return bytes[0] == (static_cast<int8_t>(bytes[1]) < 0 ? '\xFF' : 0);
  };
  while (bytes.size() > sizeof(Int128) && is_padding()) bytes.remove_prefix(1);
  const auto value = arrow::Decimal128::FromBigEndian(
      reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int32_t>(bytes.size()));
  if (!value.ok() || !value->FitsInPrecision(38) || *value == arrow::Decimal128::GetMinSentinel()) {
    return Error("field '{}': the bytes are not a decimal of up to 38 digits", column->path());
  }
  return AppendStoredDecimal(Int128{value->high_bits()} << 64 | value->low_bits(), scale, column);
}

// For the short strings of a record, a call to the UTF-8 validator costs more than this.
bool HasOnlyAscii(std::string_view bytes) {
  uint64_t all_bits = 0;
  uint64_t word = 0;
  if (bytes.size() < sizeof word) {
    for (const char byte : bytes) all_bits |= static_cast<uint8_t>(byte);
  } else {
    std::memcpy(&all_bits, bytes.end() - sizeof word, sizeof word);
    for (; bytes.size() > sizeof word; bytes.remove_prefix(sizeof word)) {
      std::memcpy(&word, bytes.data(), sizeof word);
      all_bits |= word;
    }
  }
  return (all_bits & 0x8080808080808080) == 0;
}

template <typename T>
Status AppendFloatBytes(std::string_view bytes, ColumnBuffer* column) {
  T value = 0;
  std::memcpy(&value, bytes.data(), sizeof value);
  return AppendStoredFloat(value, column);
}

bool IsMixedUnion(const AvroType& type) {
  const auto is_value = [](const AvroType* branch) { return branch->kind != kNull; };
  return type.kind == kUnion && std::ranges::count_if(type.children, is_value) > 1;
}

bool IsPrintable(const AvroType& type) {
  return type.kind >= kBoolean && type.kind <= kDouble && type.logical == AvroType::Logical::kNone;
}

// A schema spells default bytes as the characters of ISO 8859-1, for a union's first branch.
Json AsAvroValue(const AvroType& type, const Json& value) {
  const AvroType& first = type.kind == kUnion && !type.children.empty() ? *type.children[0] : type;
  if ((first.kind != kBytes && first.kind != kFixed) || !value.is_string()) return value;
  Charset latin1 = Charset::Find("ISO-8859-1").ValueOrDie();
  const std::string_view bytes = latin1.FromUtf8(value.get_ref<const std::string&>());
  return Json::binary({bytes.begin(), bytes.end()});
}

}  // namespace

AvroReader::AvroReader(std::shared_ptr<const AvroSchema> writer, ColumnBuffer* rows,
                       std::shared_ptr<const AvroSchema> reader,
                       std::optional<StoredCalendar> hive_calendar)
    : writer_(std::move(writer)),
      reader_(std::move(reader)),
      hive_calendar_(std::move(hive_calendar)),
      root_(FindStep(&writer_->root(), rows)),
      values_left_(kFreeValues) {
  if (reader_) FollowReaderSchema(reader_->root(), rows);
  if (root_->type->kind != kRecord || !root_->matches) return;
  FindChildren(root_);
  for (size_t i = 0; i < root_->children.size(); ++i) {
    if (root_->children[i]->column != nullptr) fields_wanted_ = i + 1;
  }
}

Result<std::string_view> AvroReader::Read(std::string_view bytes, int64_t count) {
  rest_ = bytes;
  values_left_ = kFreeValues + kValuesPerByte * std::ssize(bytes);
  ColumnBuffer& rows = *root_->column;
  for (int64_t i = 0; i < count; ++i) {
    ARROW_RETURN_NOT_OK(ReadValue(root_, 0));
    // Flink once wrote its rows as a union with null.
    if (rows.last_is_null()) rows.Truncate(rows.length() - 1);
  }
  return rest_;
}

Status AvroReader::ReadWholeRecord(std::string_view bytes) {
  if (root_->children.empty() || root_->type->kind != kRecord) {
    return Error("the Avro schema is {}, not a record with fields", root_->type->description);
  }
  rest_ = bytes;
  values_left_ = std::min(values_left_, kFreeValues) + kValuesPerByte * std::ssize(bytes);
  for (Step* field : std::span(root_->children).first(fields_wanted_)) {
    if (!TakeShortcut(*field)) ARROW_RETURN_NOT_OK(ReadValue(field, 1));
  }
  if (fields_wanted_ == root_->children.size() && !rest_.empty()) {
    return Malformed("they go on after the record");
  }
  root_->column->CloseRow();
  return Status::OK();
}

const std::string& AvroReader::NameIn(const AvroType& record, const std::string& column) const {
  const std::optional<int> found =
      hive_calendar_ ? FindStoredName(record.names, column) : std::nullopt;
  return found ? record.names[*found] : column;
}

AvroReader::Shortcut AvroReader::ChooseShortcut(const AvroType& field,
                                                const ColumnBuffer* column) const {
  const bool is_optional =
      field.kind == kUnion && field.children.size() == 2 && field.children[0]->kind == kNull;
  const AvroType& stored = is_optional ? *field.children[1] : field;
  const bool is_sized = stored.kind == kString || stored.kind == kBytes;
  if (column == nullptr) {
    if (stored.kind == kInt || stored.kind == kLong) return Shortcut::kSkipNumber;
    return is_sized ? Shortcut::kSkipSized : Shortcut::kNone;
  }
  const Type& type = column->type();
  if (!stored.Matches(type)) return Shortcut::kNone;
  if (hive_calendar_ && (type.id == TypeId::kDate || type.is_timestamp())) return Shortcut::kNone;
  if (is_sized && type.id != TypeId::kDecimal) return Shortcut::kBytes;
  if (type.id == TypeId::kInt || type.id == TypeId::kDate) return Shortcut::kInt;
  if (type.id == TypeId::kBigInt) return Shortcut::kLong;
  if (type.id == TypeId::kDouble && stored.kind == kDouble) return Shortcut::kDouble;
  if (!type.is_timestamp() || type.precision < 3 || type.precision > 6) return Shortcut::kNone;
  if (stored.ticks_per_second == 1'000) return Shortcut::kMillis;
  const bool is_same = stored.ticks_per_second == 1'000'000 && type.precision == 6;
  return is_same ? Shortcut::kLong : Shortcut::kNone;
}

[[gnu::always_inline]] inline bool AvroReader::TakeShortcut(const Step& step) {
  if (step.shortcut == Shortcut::kNone || rest_.empty()) return false;
  std::string_view rest = rest_;
  ColumnBuffer* column = step.column;
  if (step.type->kind == kUnion) {
    constexpr char kFirstBranch = 0;
    constexpr char kSecondBranch = 2;
    if (rest[0] == kFirstBranch) {
      if (column != nullptr) column->AppendNull();
      rest_.remove_prefix(1);
      return true;
    }
    if (rest[0] != kSecondBranch) return false;
    rest.remove_prefix(1);
  }
  if (step.shortcut == Shortcut::kDouble) {
    double value = 0;
    if (rest.size() < sizeof value) return false;
    std::memcpy(&value, rest.data(), sizeof value);
    column->Append(value);
    rest_ = rest.substr(sizeof value);
    return true;
  }
  std::optional<int64_t> number = TakeZigzag(&rest);
  if (!number) return false;
  switch (step.shortcut) {
    case Shortcut::kSkipSized:
    case Shortcut::kBytes:
      if (static_cast<uint64_t>(*number) > rest.size()) return false;
      if (const std::string_view bytes(rest.data(), *number); column != nullptr) {
        HasOnlyAscii(bytes) ? column->AppendBytes(bytes) : AppendStoredBytes(bytes, column);
      }
      rest.remove_prefix(*number);
      break;
    case Shortcut::kInt:
      if (!std::in_range<int32_t>(*number)) return false;
      column->Append(static_cast<int32_t>(*number));
      break;
    case Shortcut::kMillis:
      if (__builtin_mul_overflow(*number, 1'000, &*number)) return false;
      [[fallthrough]];
    case Shortcut::kLong:
      column->Append(*number);
      break;
    default:
      break;
  }
  rest_ = rest;
  return true;
}

AvroReader::Step* AvroReader::FindStep(const AvroType* type, ColumnBuffer* column) {
  const bool matches = column == nullptr || type->kind == kNull || type->kind == kUnion ||
                       type->Matches(column->type());
  const Step step{type, column, matches, ChooseShortcut(*type, column), {}};
  return &steps_.try_emplace({type, column}, step).first->second;
}

void AvroReader::FindChildren(Step* step) {
  const AvroType& type = *step->type;
  std::map<std::string_view, ColumnBuffer*> fields;
  if (step->column != nullptr && type.kind == kRecord) {
    for (size_t i = 0; i < step->column->children().size(); ++i) {
      ColumnBuffer* column = &step->column->children()[i];
      const std::vector<std::string>& aliases = aliases_[column];
      const auto alias = std::ranges::find_first_of(aliases, type.names);
      fields[alias != aliases.end() ? *alias : NameIn(type, step->column->type().fields[i].name)] =
          column;
    }
  }
  for (size_t i = 0; i < type.children.size(); ++i) {
    ColumnBuffer* column = step->column;
    if (type.kind == kRecord) {
      // A column takes one value, even if the writer repeats its name.
      column = std::exchange(fields[type.names[i]], nullptr);
    } else if (column != nullptr && type.kind != kUnion) {
      column = &column->children().back();
    }
    Step* child = step->children.emplace_back(FindStep(type.children[i], column));
    child->prints = column != nullptr && column->type().is_string() && IsMixedUnion(type) &&
                    IsPrintable(*child->type);
  }
  for (const auto& [name, column] : fields) {
    if (defaults_.contains(column)) step->defaulted.push_back(column);
  }
}

void AvroReader::FollowReaderSchema(const AvroType& type, ColumnBuffer* column) {
  if (type.kind == kUnion) {
    for (const AvroType* branch : type.children) {
      if (branch->kind != kUnion) FollowReaderSchema(*branch, column);
    }
  } else if (type.kind == kRecord && type.Matches(column->type())) {
    for (size_t i = 0; i < column->children().size(); ++i) {
      const std::string& name = NameIn(type, column->type().fields[i].name);
      const auto field = std::ranges::find(type.names, name);
      if (field == type.names.end()) continue;
      const AvroType* field_type = type.children[field - type.names.begin()];
      if (const auto value = type.defaults.find(name); value != type.defaults.end()) {
        defaults_[&column->children()[i]] = {field_type, &value->second};
      }
      if (type.aliases.contains(name)) aliases_[&column->children()[i]] = type.aliases.at(name);
      FollowReaderSchema(*field_type, &column->children()[i]);
    }
  } else if ((type.kind == kArray || type.kind == kMap) && type.Matches(column->type())) {
    FollowReaderSchema(*type.children[0], &column->children().back());
  }
}

Status AvroReader::AppendDefault(ColumnBuffer* column, int depth) {
  const auto [type, value] = defaults_.at(column);
  const Result<std::string> bytes = EncodeAvroValue(*type, AsAvroValue(*type, *value));
  if (!bytes.ok())
    return WithContext(bytes.status(), fmt::format("the default of field '{}'", column->path()));
  const std::string_view message = std::exchange(rest_, *bytes);
  Status status = ReadValue(FindStep(type, column), depth);
  rest_ = message;
  return status;
}

// The text is Java's, as Flink reads any value into a STRING with toString.
Status AvroReader::PrintValue(const Step& step) {
  ARROW_ASSIGN_OR_RAISE(const Json value, TakeAvroValue(*step.type, &rest_));
  std::string text;
  if (step.type->kind == kFloat) {
    AppendFloat(value.get<float>(), &text);
  } else if (step.type->kind == kDouble) {
    AppendDouble(value.get<double>(), &text);
  } else {
    text = value.dump();
  }
  step.column->AppendBytes(text);
  return Status::OK();
}

Status AvroReader::ReadValue(Step* step, int depth) {
  const AvroType& type = *step->type;
  ColumnBuffer* column = step->column;
  if (--values_left_ < 0) [[unlikely]] {
    return Error("the Avro data has more than the limit of {} values a byte", kValuesPerByte);
  }
  if (!step->matches) [[unlikely]] {
    if (step->prints) return PrintValue(*step);
    if (step == root_) return Error("the Avro schema is {}, not a record", type.description);
    return StoredTypeMismatch(column->path(), type.description, column->type());
  }
  switch (type.kind) {
    case kNull:
      if (column != nullptr) column->AppendNull();
      return Status::OK();
    case kInt:
    case kLong: {
      ARROW_ASSIGN_OR_RAISE(const int64_t value, TakeNumber());
      return column != nullptr ? AppendNumber(value, type, hive_calendar_, column) : Status::OK();
    }
    case kRecord:
    case kUnion:
    case kArray:
    case kMap:
      return ReadNested(step, depth + 1);
    default:
      return ReadBytes(*step);
  }
}

Status AvroReader::ReadNested(Step* step, int depth) {
  if (depth > kMaxAvroDepth) {
    return Error("the Avro data nests deeper than the limit of {} levels", kMaxAvroDepth);
  }
  if (step->children.empty()) FindChildren(step);
  if (step->type->kind == kUnion) {
    ARROW_ASSIGN_OR_RAISE(const int64_t branch, TakeIndex(step->children.size()));
    return ReadValue(step->children[branch], depth);
  }
  if (step->type->kind != kRecord) return ReadCollection(*step, depth);
  for (Step* field : step->children) {
    if (!TakeShortcut(*field)) ARROW_RETURN_NOT_OK(ReadValue(field, depth));
  }
  for (ColumnBuffer* column : step->defaulted) ARROW_RETURN_NOT_OK(AppendDefault(column, depth));
  if (step->column != nullptr) step->column->CloseRow();
  return Status::OK();
}

// Blocks of items, each after its count. A negative count is followed by the block's size.
Status AvroReader::ReadCollection(const Step& step, int depth) {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(int64_t count, TakeNumber());
    if (count == 0) break;
    if (count < 0) ARROW_RETURN_NOT_OK(TakeNumber());
    for (; count != 0; count += count < 0 ? 1 : -1) {
      if (step.type->kind == kMap) {
        ARROW_ASSIGN_OR_RAISE(const std::string_view key, TakeSized());
        if (step.column != nullptr) AppendStoredBytes(key, &step.column->children()[0]);
      }
      ARROW_RETURN_NOT_OK(ReadValue(step.children[0], depth));
    }
  }
  if (step.column != nullptr) step.column->CloseCollection();
  return Status::OK();
}

Status AvroReader::ReadBytes(const Step& step) {
  const AvroType& type = *step.type;
  std::string_view bytes;
  if (type.kind == kEnum) {
    ARROW_ASSIGN_OR_RAISE(const int64_t symbol, TakeIndex(type.names.size()));
    bytes = type.names[symbol];
  } else {
    const bool is_sized = type.kind == kBytes || type.kind == kString;
    ARROW_ASSIGN_OR_RAISE(bytes, is_sized ? TakeSized() : Take(type.fixed_size));
  }
  ColumnBuffer* column = step.column;
  if (column == nullptr) return Status::OK();
  if (type.kind == kFloat) return AppendFloatBytes<float>(bytes, column);
  if (type.kind == kDouble) return AppendFloatBytes<double>(bytes, column);
  if (column->type().id == TypeId::kDecimal) return AppendDecimalBytes(bytes, type.scale, column);
  if (type.kind == kBoolean) {
    column->Append(bytes[0] == 1);
  } else {
    AppendStoredBytes(bytes, column);
  }
  return Status::OK();
}

Result<int64_t> AvroReader::TakeNumber() {
  if (const std::optional<int64_t> value = TakeZigzag(&rest_)) return *value;
  return Malformed(rest_.size() < kMaxVarintBytes ? "they end too soon" : "a number is too long");
}

Result<int64_t> AvroReader::TakeIndex(size_t count) {
  ARROW_ASSIGN_OR_RAISE(const int64_t index, TakeNumber());
  if (index >= 0 && std::cmp_less(index, count)) return index;
  return Malformed(fmt::format("a union or enum has no choice {}", index));
}

Result<std::string_view> AvroReader::Take(int64_t size) {
  if (size < 0) return Malformed("a length is negative");
  if (size > std::ssize(rest_)) return Malformed("they end too soon");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

Result<std::string_view> AvroReader::TakeSized() {
  ARROW_ASSIGN_OR_RAISE(const int64_t size, TakeNumber());
  return Take(size);
}

}  // namespace inlet
