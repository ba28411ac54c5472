#include "formats/avro/avro_schema.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "formats/rows/row_encoder.h"

namespace inlet {
namespace {

using enum AvroType::Kind;
using Logical = AvroType::Logical;
using OrderedJson = nlohmann::ordered_json;

// In the order of Kind.
constexpr std::string_view kKindNames[] = {"null",   "boolean", "int",    "long",   "float",
                                           "double", "bytes",   "string", "record", "enum",
                                           "array",  "map",     "fixed"};

std::optional<AvroType::Kind> FindKind(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found == std::end(kKindNames)) return std::nullopt;
  return static_cast<AvroType::Kind>(found - kKindNames);
}

AvroType NewType(AvroType::Kind kind, const std::string& name) {
  const int64_t size = kind == kDouble ? 8 : kind == kFloat ? 4 : kind == kBoolean ? 1 : 0;
  return {.kind = kind, .description = name, .fixed_size = size};
}

// Copying a value recurses as deep as it nests.
bool NestsWithin(const Json& value, int levels) {
  const auto fits = [levels](const Json& child) { return NestsWithin(child, levels - 1); };
  return !value.is_structured() || (levels > 0 && std::all_of(value.begin(), value.end(), fits));
}

// As the specification says, a logical type that is unknown or misplaced is ignored.
void ParseLogicalType(const Json& json, AvroType* type) {
  // Debezium names the finer units only in Kafka Connect's own property.
  static const std::map<std::string, std::string> debezium_types = {
      {"io.debezium.time.MicroTime", "time-micros"},
      {"io.debezium.time.MicroTimestamp", "local-timestamp-micros"},
      {"io.debezium.time.NanoTimestamp", "local-timestamp-nanos"}};
  const auto debezium = debezium_types.find(json.value("connect.name", ""));
  const std::string name =
      json.value("logicalType", debezium == debezium_types.end() ? "" : debezium->second);
  const bool is_number = type->kind == kInt || type->kind == kLong;
  if (name == "decimal" && (type->kind == kBytes || type->kind == kFixed)) {
    type->logical = Logical::kDecimal;
    type->precision = json.value("precision", 0);
    type->scale = json.value("scale", 0);
  } else if (name == "date" && type->kind == kInt) {
    type->logical = Logical::kDate;
  } else if (is_number && (name == "time-millis" || name == "time-micros")) {
    type->logical = Logical::kTime;
  } else if (is_number &&
             (name.starts_with("timestamp-") || name.starts_with("local-timestamp-"))) {
    type->logical = Logical::kTimestamp;
  } else {
    return;
  }
  type->description = name;
  if (name.ends_with("-micros")) type->ticks_per_second = 1'000'000;
  if (name.ends_with("-nanos")) type->ticks_per_second = kNanosPerSecond;
}

OrderedJson LogicalType(std::string_view type, const std::string& logical) {
  return {{"type", type}, {"logicalType", logical}};
}

class SchemaDeriver {
 public:
  explicit SchemaDeriver(const AvroMapping& mapping) : mapping_(mapping) {}

  Result<OrderedJson> Record(const Fields& fields, const std::string& name) {
    OrderedJson list = OrderedJson::array();
    for (const Field& field : fields) {
      if (!IsAvroName(field.name)) {
        return Error("field '{}': a name in Avro has only letters, digits and _; rename it",
                     Excerpt(field.name));
      }
      const Result<OrderedJson> type = Nullable(field.type, name + "_" + field.name);
      ARROW_RETURN_NOT_OK(WithContext(type.status(), fmt::format("field '{}'", field.name)));
      list.push_back({{"name", field.name}, {"type", *type}});
      if (type->is_array()) list.back()["default"] = nullptr;
    }
    // A reader finds the branch of a union by the record's name, so the names must be Hive's own.
    OrderedJson record = {{"type", "record"},
                          {"name", mapping_.is_hive ? fmt::format("record_{}", records_++) : name}};
    if (!mapping_.is_hive) record["namespace"] = "org.apache.flink.avro.generated";
    record["fields"] = std::move(list);
    return record;
  }

 private:
  Result<OrderedJson> Nullable(const Type& type, const std::string& name) {
    ARROW_ASSIGN_OR_RAISE(OrderedJson json, NotNull(type, name));
    if (!type.nullable && !mapping_.is_hive) return json;
    return OrderedJson::array({"null", std::move(json)});
  }

  Result<OrderedJson> NotNull(const Type& type, const std::string& name) {
    if (type.id == TypeId::kRow) return Record(type.fields, name);
    if (type.is_nested()) return Collection(type, name);
    if (type.is_timestamp()) return Timestamp(type);
    if (type.is_string()) return Text(type);
    if (type.is_binary()) return OrderedJson("bytes");
    if (type.is_integer()) return OrderedJson(type.id == TypeId::kBigInt ? "long" : "int");
    switch (type.id) {
      case TypeId::kBoolean:
        return OrderedJson("boolean");
      case TypeId::kFloat:
        return OrderedJson("float");
      case TypeId::kDouble:
        return OrderedJson("double");
      case TypeId::kDate:
        return LogicalType("int", "date");
      case TypeId::kTime:
        return LogicalType("int", "time-millis");
      case TypeId::kDecimal:
        return OrderedJson{{"type", "bytes"},
                           {"logicalType", "decimal"},
                           {"precision", type.precision},
                           {"scale", type.scale}};
      default:
        return Error("Avro cannot hold {}; cast it to STRING", type.ToString());
    }
  }

  Result<OrderedJson> Collection(const Type& type, const std::string& name) {
    const bool is_map = type.id != TypeId::kArray;
    if (is_map && !ChildType(type, 0).is_string()) {
      return Error("Avro cannot hold {}, as its keys are strings; declare STRING keys",
                   type.ToString());
    }
    ARROW_ASSIGN_OR_RAISE(OrderedJson inner, Nullable(ChildType(type, is_map ? 1 : 0), name));
    return OrderedJson{{"type", is_map ? "map" : "array"},
                       {is_map ? "values" : "items", std::move(inner)}};
  }

  Result<OrderedJson> Timestamp(const Type& type) const {
    if (mapping_.is_hive) return LogicalType("long", "timestamp-millis");
    const bool is_local = type.id == TypeId::kTimestamp;
    if (mapping_.is_legacy && (!is_local || type.precision > 3)) {
      return Error("Avro holds only TIMESTAMP(3) by default, not {}; {}", type.ToString(),
                   mapping_.advice);
    }
    const char* unit = type.precision <= 3 ? "millis" : type.precision <= 6 ? "micros" : "nanos";
    return LogicalType("long", fmt::format("{}timestamp-{}",
                                           is_local && !mapping_.is_legacy ? "local-" : "", unit));
  }

  // Hive takes the length of a CHAR or a VARCHAR from the file's schema.
  OrderedJson Text(const Type& type) const {
    if (!mapping_.is_hive || type.precision == Type::String().precision) return "string";
    OrderedJson json = LogicalType("string", type.id == TypeId::kChar ? "char" : "varchar");
    json["maxLength"] = type.precision;
    return json;
  }

  const AvroMapping& mapping_;
  int records_ = 0;
};

}  // namespace

bool IsAvroName(std::string_view name) {
  // Java takes the letters of any script.
  const auto is_allowed = [](uint8_t c) { return c >= 0x80 || c == '_' || std::isalnum(c) != 0; };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_allowed);
}

bool AvroType::Matches(const Type& type) const {
  const auto is_or_plain = [&](Logical wanted) {
    return logical == wanted || logical == Logical::kNone;
  };
  switch (kind) {
    case kBoolean:
      return type.id == TypeId::kBoolean;
    case kInt:
    case kLong:
      if (type.id == TypeId::kDate) return kind == kInt && is_or_plain(Logical::kDate);
      if (type.id == TypeId::kTime) return is_or_plain(Logical::kTime);
      if (type.is_timestamp()) return is_or_plain(Logical::kTimestamp);
      return type.is_numeric() && type.id != TypeId::kDecimal;
    case kFloat:
    case kDouble:
      return type.id == TypeId::kFloat || type.id == TypeId::kDouble;
    case kBytes:
    case kFixed:
      if (logical == Logical::kDecimal) return type.id == TypeId::kDecimal || type.is_binary();
      [[fallthrough]];
    case kString:
    case kEnum:
      return type.is_string() || type.is_binary();
    case kRecord:
      return type.id == TypeId::kRow;
    case kArray:
      return type.id == TypeId::kArray;
    case kMap:
      return type.is_nested() && type.id != TypeId::kRow && type.id != TypeId::kArray &&
             ChildType(type, 0).is_string();
    default:
      return false;
  }
}

Result<std::shared_ptr<const AvroSchema>> AvroSchema::Parse(const std::vector<std::string>& texts) {
  auto schema = std::make_shared<AvroSchema>();
  try {
    for (const std::string& text : texts) {
      const Status status = schema->ParseType(Json::parse(text), "", 0).Value(&schema->root_);
      ARROW_RETURN_NOT_OK(WithContext(status, "bad Avro schema"));
    }
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();
    return Error("bad Avro schema: {}", Excerpt(text.substr(text.find(' ') + 1), 200));
  }
  schema->text_ = texts.back();
  return schema;
}

Result<const AvroType*> AvroSchema::FindType(const std::string& name, const std::string& space) {
  if (const auto kind = FindKind(name); kind && *kind < kRecord) {
    return &types_.emplace_back(NewType(*kind, name));
  }
  for (const std::string& full_name : {space + "." + name, name, "." + name}) {
    if (const auto found = named_.find(full_name); found != named_.end()) return found->second;
  }
  return Error("unknown type '{}'", Excerpt(name));
}

Result<const AvroType*> AvroSchema::ParseType(const Json& json, const std::string& space,
                                              int depth) {
  if (depth > kMaxAvroDepth) return Error("it nests deeper than the limit of {}", kMaxAvroDepth);
  if (json.is_string()) return FindType(json.get<std::string>(), space);
  if (json.is_array()) {
    AvroType& type = types_.emplace_back(NewType(kUnion, "union"));
    for (const Json& branch : json) {
      ARROW_ASSIGN_OR_RAISE(type.children.emplace_back(), ParseType(branch, space, depth + 1));
    }
    return &type;
  }
  const auto name = json.at("type").get<std::string>();
  const std::optional<AvroType::Kind> kind = FindKind(name);
  if (!kind) return FindType(name, space);
  AvroType& type = types_.emplace_back(NewType(*kind, name));
  ParseLogicalType(json, &type);
  if (type.scale < 0 || type.scale > 38) return Error("a decimal's scale is 0 to 38");
  if (kind == kArray || kind == kMap) {
    const Json& inner = json.at(kind == kArray ? "items" : "values");
    ARROW_ASSIGN_OR_RAISE(type.children.emplace_back(), ParseType(inner, space, depth + 1));
  } else if (*kind >= kRecord) {
    ARROW_RETURN_NOT_OK(ParseNamed(json, space, depth, &type));
  }
  return &type;
}

Status AvroSchema::ParseNamed(const Json& json, std::string space, int depth, AvroType* type) {
  auto name = json.at("name").get<std::string>();
  if (const size_t dot = name.rfind('.'); dot != std::string::npos) {
    space = name.substr(0, dot);
    name.erase(0, dot + 1);
  } else if (const auto own = json.find("namespace"); own != json.end() && !own->is_null()) {
    space = own->get<std::string>();
  }
  named_[space + "." + name] = type;
  if (type->kind == kEnum) {
    json.at("symbols").get_to(type->names);
  } else if (type->kind == kFixed) {
    json.at("size").get_to(type->fixed_size);
    if (type->fixed_size < 0 || type->fixed_size > kMaxRecordBytes) {
      return Error("'{}' has a size of {}", Excerpt(name), type->fixed_size);
    }
  } else {
    for (const Json& field : json.at("fields")) {
      type->names.push_back(field.at("name").get<std::string>());
      if (field.contains("aliases")) field["aliases"].get_to(type->aliases[type->names.back()]);
      if (field.contains("default")) {
        if (!NestsWithin(field["default"], kMaxAvroDepth)) return Error("a default nests too deep");
        type->defaults[type->names.back()] = field["default"];
      }
      ARROW_ASSIGN_OR_RAISE(type->children.emplace_back(),
                            ParseType(field.at("type"), space, depth + 1));
    }
  }
  return Status::OK();
}

Result<std::shared_ptr<const AvroSchema>> AvroSchema::Derive(const Fields& fields,
                                                             const AvroMapping& mapping) {
  ARROW_ASSIGN_OR_RAISE(const OrderedJson schema, SchemaDeriver(mapping).Record(fields, "record"));
  return Parse({schema.dump()});
}

}  // namespace inlet
