#include "types/hive_type.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "base/text.h"

namespace inlet {
namespace {

constexpr int kMaxCharLength = 255;
constexpr int kMaxVarCharLength = 65'535;
constexpr int kMaxNesting = 100;

/// The types without parameters. The first name of each is the one that is written.
constexpr std::array<std::pair<std::string_view, TypeId>, 13> kPlainTypes = {{
    {"void", TypeId::kNull},
    {"boolean", TypeId::kBoolean},
    {"tinyint", TypeId::kTinyInt},
    {"smallint", TypeId::kSmallInt},
    {"int", TypeId::kInt},
    {"integer", TypeId::kInt},
    {"bigint", TypeId::kBigInt},
    {"float", TypeId::kFloat},
    {"double", TypeId::kDouble},
    {"double precision", TypeId::kDouble},
    {"string", TypeId::kVarChar},
    {"binary", TypeId::kVarBinary},
    {"date", TypeId::kDate},
}};

Result<std::string> NestedHiveType(std::string_view keyword, const Type& type) {
  std::vector<std::string> parts;
  for (const Field& field : type.fields) {
    ARROW_ASSIGN_OR_RAISE(std::string part, ToHiveType(field.type));
    if (type.id == TypeId::kRow) {
      if (field.name.find_first_of(":,<>()`") != std::string::npos) {
        return Error("Hive does not allow the field name '{}'; rename it", field.name);
      }
      part = field.name + ":" + part;
    }
    parts.push_back(std::move(part));
  }
  return fmt::format("{}<{}>", keyword, fmt::join(parts, ","));
}

Result<std::string> SizedHiveType(std::string_view keyword, const Type& type, int max_length) {
  if (type.precision >= 1 && type.precision <= max_length) {
    return fmt::format("{}({})", keyword, type.precision);
  }
  return Error("Hive's {} holds 1 to {} characters, not {}; use STRING", ToUpper(keyword),
               max_length, type.precision);
}

class HiveTypeParser {
 public:
  explicit HiveTypeParser(std::string_view text) : rest_(text) {}

  std::optional<Type> ParseWhole() {
    std::optional<Type> type = ParseType(0);
    return Trim(rest_).empty() ? type : std::nullopt;
  }

 private:
  std::optional<Type> ParseType(int depth) {
    if (depth > kMaxNesting) return std::nullopt;
    const std::string name = ToLower(TakeUntil("<>(),"));
    for (const auto& [plain_name, id] : kPlainTypes) {
      if (name == plain_name) return Type::Of(id);
    }
    if (name == "timestamp") return Type::Timestamp(9);
    if (name == "decimal" || name == "numeric") return ParseDecimal();
    if (name == "char") return ParseLength(TypeId::kChar);
    if (name == "varchar") return ParseLength(TypeId::kVarChar);

    const std::optional<Fields> fields = ParseFields(/*named=*/name == "struct", depth);
    if (!fields) return std::nullopt;
    if (name == "struct") return Type::Row(*fields);
    if (name == "array" && fields->size() == 1) return Type::Array(fields->front().type);
    if (name == "map" && fields->size() == 2) {
      return Type::Map(fields->front().type, fields->back().type);
    }
    return std::nullopt;
  }

  std::optional<Fields> ParseFields(bool named, int depth) {
    if (!Accept('<')) return std::nullopt;
    Fields fields;
    do {
      std::string name(named ? TakeUntil(":") : "");
      std::erase(name, '`');
      if (named && !Accept(':')) return std::nullopt;
      std::optional<Type> type = ParseType(depth + 1);
      if (!type) return std::nullopt;
      fields.push_back({std::move(name), std::move(*type)});
    } while (Accept(','));
    if (!Accept('>')) return std::nullopt;
    return fields;
  }

  std::optional<Type> ParseDecimal() {
    if (!Accept('(')) return Type::Of(TypeId::kDecimal);
    const int64_t precision = TakeNumber();
    const int64_t scale = Accept(',') ? TakeNumber() : 0;
    if (!Accept(')') || precision < 1 || precision > 38 || scale < 0 || scale > precision) {
      return std::nullopt;
    }
    return Type::Decimal(static_cast<int>(precision), static_cast<int>(scale));
  }

  std::optional<Type> ParseLength(TypeId id) {
    const int64_t length = Accept('(') ? TakeNumber() : -1;
    if (!Accept(')') || length < 1 || length > Type::kMaxLength) return std::nullopt;
    return Type{.id = id, .precision = static_cast<int>(length)};
  }

  /// Negative if there is none.
  int64_t TakeNumber() { return ParseInteger(TakeUntil(",)")).value_or(-1); }

  std::string_view TakeUntil(std::string_view stops) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return Trim(taken);
  }

  bool Accept(char c) {
    rest_ = Trim(rest_);
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view rest_;
};

}  // namespace

Result<std::string> ToHiveType(const Type& type) {
  switch (type.id) {
    case TypeId::kDecimal:
      return fmt::format("decimal({},{})", type.precision, type.scale);
    case TypeId::kChar:
      return SizedHiveType("char", type, kMaxCharLength);
    case TypeId::kVarChar:
      if (type.precision == Type::kMaxLength) break;
      return SizedHiveType("varchar", type, kMaxVarCharLength);
    case TypeId::kBinary:
    case TypeId::kVarBinary:
      if (type.precision == Type::kMaxLength) return "binary";
      return Error("Hive has no type like {}; use BYTES", type.ToString());
    case TypeId::kTimestamp:
      return "timestamp";
    case TypeId::kTimestampLtz:
      return Error("Hive has no type like {}; use TIMESTAMP", type.ToString());
    case TypeId::kArray:
      return NestedHiveType("array", type);
    case TypeId::kMap:
      return NestedHiveType("map", type);
    case TypeId::kRow:
      return NestedHiveType("struct", type);
    default:
      break;
  }
  for (const auto& [name, id] : kPlainTypes) {
    if (id == type.id) return std::string(name);
  }
  return Error("Hive has no type like {}; use STRING", type.ToString());
}

Result<Type> ParseHiveType(std::string_view text) {
  std::optional<Type> type = HiveTypeParser(text).ParseWhole();
  if (!type) return Error("the Hive type '{}' is not supported", Excerpt(text));
  return std::move(*type);
}

}  // namespace inlet
