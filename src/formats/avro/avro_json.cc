#include "formats/avro/avro_json.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/varint.h"
#include "formats/avro/avro_container.h"
#include "formats/avro/avro_writer.h"

namespace inlet {
namespace {

class AvroToJson {
 public:
  explicit AvroToJson(std::string_view* rest)
      : rest_(rest), values_left_(kFreeValues + kValuesPerByte * std::ssize(*rest)) {}

  Result<Json> Take(const AvroType& type, int depth) {
    if (depth > kMaxAvroDepth || --values_left_ < 0) return Broken();
    switch (type.kind) {
      case Kind::kNull:
        return Json();
      case Kind::kBoolean:
        return TakeBytes(1).Map([](std::string_view byte) { return Json(byte[0] != 0); });
      case Kind::kInt:
      case Kind::kLong:
        return TakeNumber().Map([](int64_t number) { return Json(number); });
      case Kind::kFloat:
        return TakeFloat<float>();
      case Kind::kDouble:
        return TakeFloat<double>();
      case Kind::kString:
        return TakeSized().Map([](std::string_view text) { return Json(text); });
      case Kind::kBytes:
        return TakeSized().Map(Binary);
      case Kind::kFixed:
        return TakeBytes(type.fixed_size).Map(Binary);
      case Kind::kEnum:
        return TakeIndex(type.names.size()).Map([&](size_t i) { return Json(type.names[i]); });
      case Kind::kUnion: {
        ARROW_ASSIGN_OR_RAISE(const size_t branch, TakeIndex(type.children.size()));
        return Take(*type.children[branch], depth + 1);
      }
      case Kind::kRecord:
        return TakeRecord(type, depth);
      default:
        return TakeCollection(type, depth);
    }
  }

 private:
  using Kind = AvroType::Kind;
  // Nulls and empty records take no bytes, so a few bytes could stand for any number of values.
  static constexpr int64_t kFreeValues = 1'000;
  static constexpr int64_t kValuesPerByte = 8;

  static Status Broken() { return Error("the Avro value is damaged or cut short"); }
  static Json Binary(std::string_view bytes) {
    return Json::binary(std::vector<uint8_t>(bytes.begin(), bytes.end()));
  }

  Result<int64_t> TakeNumber() {
    const std::optional<int64_t> number = TakeZigzag(rest_);
    if (!number) return Broken();
    return *number;
  }

  Result<size_t> TakeIndex(size_t count) {
    ARROW_ASSIGN_OR_RAISE(const int64_t index, TakeNumber());
    if (index < 0 || std::cmp_greater_equal(index, count)) return Broken();
    return static_cast<size_t>(index);
  }

  Result<std::string_view> TakeBytes(int64_t size) {
    if (size < 0 || size > std::ssize(*rest_)) return Broken();
    const std::string_view bytes = rest_->substr(0, size);
    rest_->remove_prefix(size);
    return bytes;
  }

  Result<std::string_view> TakeSized() {
    ARROW_ASSIGN_OR_RAISE(const int64_t size, TakeNumber());
    return TakeBytes(size);
  }

  template <typename Float>
  Result<Json> TakeFloat() {
    ARROW_ASSIGN_OR_RAISE(const std::string_view bytes, TakeBytes(sizeof(Float)));
    Float number = 0;
    std::memcpy(&number, bytes.data(), sizeof number);
    return Json(number);
  }

  Result<Json> TakeRecord(const AvroType& type, int depth) {
    Json record = Json::object();
    for (size_t i = 0; i < type.children.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(record[type.names[i]], Take(*type.children[i], depth + 1));
    }
    return record;
  }

  Result<Json> TakeCollection(const AvroType& type, int depth) {
    const bool is_map = type.kind == Kind::kMap;
    Json all = is_map ? Json::object() : Json::array();
    while (true) {
      ARROW_ASSIGN_OR_RAISE(int64_t count, TakeNumber());
      if (count == 0) return all;
      if (count < 0) ARROW_RETURN_NOT_OK(TakeNumber());
      for (; count != 0; count += count < 0 ? 1 : -1) {
        std::string_view key;
        if (is_map) ARROW_RETURN_NOT_OK(TakeSized().Value(&key));
        Json& element = is_map ? all[std::string(key)] : all.emplace_back();
        ARROW_ASSIGN_OR_RAISE(element, Take(*type.children[0], depth + 1));
      }
    }
  }

  std::string_view* rest_;
  int64_t values_left_;
};

bool HoldsJson(const AvroType& type, const Json& value) {
  using Kind = AvroType::Kind;
  switch (type.kind) {
    case Kind::kNull:
      return value.is_null();
    case Kind::kBoolean:
      return value.is_boolean();
    case Kind::kInt:
      return value.is_number_integer() && std::in_range<int32_t>(value.get<int64_t>());
    case Kind::kLong:
      return value.is_number_integer();
    case Kind::kFloat:
    case Kind::kDouble:
      return value.is_number();
    case Kind::kString:
      return value.is_string();
    case Kind::kEnum:
      return value.is_string() && std::ranges::count(type.names, value.get<std::string>()) > 0;
    case Kind::kBytes:
      return value.is_binary();
    case Kind::kFixed:
      return value.is_binary() && std::ssize(value.get_binary()) == type.fixed_size;
    case Kind::kArray:
      return value.is_array();
    case Kind::kRecord:
    case Kind::kMap:
      return value.is_object();
    case Kind::kUnion:
      return std::ranges::any_of(type.children,
                                 [&](const AvroType* branch) { return HoldsJson(*branch, value); });
  }
  return false;
}

template <typename Float>
void AppendJsonFloat(const Json& value, std::string* out) {
  const auto number = value.get<Float>();
  out->append(reinterpret_cast<const char*>(&number), sizeof number);
}

Status AppendJsonAsAvro(const AvroType& type, const Json& value, std::string* out) {
  using Kind = AvroType::Kind;
  if (!HoldsJson(type, value)) {
    return Error("Avro's {} cannot hold this {}", type.description, value.type_name());
  }
  switch (type.kind) {
    case Kind::kNull:
      break;
    case Kind::kBoolean:
      out->push_back(value.get<bool>() ? 1 : 0);
      break;
    case Kind::kInt:
    case Kind::kLong:
      AppendZigzag(value.get<int64_t>(), out);
      break;
    case Kind::kFloat:
      AppendJsonFloat<float>(value, out);
      break;
    case Kind::kDouble:
      AppendJsonFloat<double>(value, out);
      break;
    case Kind::kString:
      AppendAvroBytes(value.get_ref<const std::string&>(), out);
      break;
    case Kind::kEnum:
      AppendZigzag(std::ranges::find(type.names, value.get<std::string>()) - type.names.begin(),
                   out);
      break;
    case Kind::kBytes:
      AppendZigzag(std::ssize(value.get_binary()), out);
      [[fallthrough]];
    case Kind::kFixed:
      out->append(value.get_binary().begin(), value.get_binary().end());
      break;
    case Kind::kUnion: {
      int64_t branch = 0;
      while (!HoldsJson(*type.children[branch], value)) ++branch;
      AppendZigzag(branch, out);
      return AppendJsonAsAvro(*type.children[branch], value, out);
    }
    case Kind::kRecord:
      for (size_t i = 0; i < type.children.size(); ++i) {
        static const Json kMissing;
        const auto field = value.find(type.names[i]);
        const Status status =
            AppendJsonAsAvro(*type.children[i], field == value.end() ? kMissing : *field, out);
        if (!status.ok()) return WithContext(status, fmt::format("field '{}'", type.names[i]));
      }
      break;
    case Kind::kArray:
    case Kind::kMap:
      if (!value.empty()) AppendZigzag(std::ssize(value), out);
      for (auto item = value.begin(); item != value.end(); ++item) {
        if (type.kind == Kind::kMap) AppendAvroBytes(item.key(), out);
        ARROW_RETURN_NOT_OK(AppendJsonAsAvro(*type.children[0], *item, out));
      }
      AppendZigzag(0, out);
  }
  return Status::OK();
}

}  // namespace

Result<Json> TakeAvroValue(const AvroType& type, std::string_view* bytes) {
  return AvroToJson(bytes).Take(type, 0);
}

Result<std::string> EncodeAvroValue(const AvroType& type, const Json& value) {
  std::string bytes;
  ARROW_RETURN_NOT_OK(AppendJsonAsAvro(type, value, &bytes));
  return bytes;
}

Result<Json> ParseAvroDocument(std::string_view file) {
  ARROW_ASSIGN_OR_RAISE(const FirstAvroBlock first, ReadFirstAvroBlock(file));
  if (first.block.count == 0) return Error("the Avro file holds no record");
  std::string_view bytes = first.block.bytes;
  return TakeAvroValue(first.schema->root(), &bytes);
}

Result<std::string> FormatAvroDocument(const AvroSchema& schema, const Json& value) {
  ARROW_ASSIGN_OR_RAISE(std::string bytes, EncodeAvroValue(schema.root(), value));
  return FormatAvroFile(schema.text(), {.count = 1, .bytes = std::move(bytes)});
}

}  // namespace inlet
