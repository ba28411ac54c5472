#include "connectors/jdbc/source/scan_query.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "types/calendar.h"
#include "types/rows.h"

namespace inlet::jdbc {
namespace {

using Test = ScanCondition::Kind;

std::string_view SignOf(Test test) {
  switch (test) {
    case Test::kEqual:
      return "=";
    case Test::kNotEqual:
      return "<>";
    case Test::kLess:
      return "<";
    case Test::kLessOrEqual:
      return "<=";
    case Test::kGreater:
      return ">";
    default:
      return ">=";
  }
}

/// Both databases take every day of these years, and none is MySQL's stand-in for a zero date.
bool IsOrdinaryDay(int64_t days) {
  return days >= DaysFromCivil({.year = 1001}) && days < DaysFromCivil({.year = 9999});
}

/// A condition writer spells conditions, and collects their values. Its functions return "" for a
/// condition that always holds, or that the database cannot be trusted with.
class ConditionWriter {
 public:
  ConditionWriter(const JdbcTable& table, const StoredTable& stored)
      : table_(table), stored_(stored), reading_(table.server->reading()) {}

  Result<std::string> Write(const ScanCondition& condition) {
    if (condition.kind == Test::kAnd || condition.kind == Test::kOr) return Combine(condition);
    const auto declared = std::ranges::find(table_.columns, condition.column, &Field::name);
    if (declared == table_.columns.end() || values_.size() >= kMostValues) return "";
    ARROW_ASSIGN_OR_RAISE(const StoredColumn column, stored_.FindColumn(condition.column));
    const std::string name = table_.dialect().Quote(column.name);
    if (condition.kind == Test::kIsNull) {
      return reading_.zero_date == ValueReading::ZeroDate::kNull ? "" : name + " IS NULL";
    }
    if (condition.kind == Test::kIsNotNull) {
      // To PostgreSQL, a composite value is not NULL only if none of its fields is.
      return column.kind == StoredColumn::Kind::kOther ? "" : name + " IS NOT NULL";
    }
    if (declared->type.id == TypeId::kTimestamp) {
      return CompareTimestamp(name, condition, declared->type, column);
    }
    return ComparesAlike(condition, declared->type, column)
               ? Compare(name, condition.kind, condition.value)
               : "";
  }

  Result<std::string> Write(const ScanRange& range) {
    if (!range.from && !range.to) return "";
    ARROW_ASSIGN_OR_RAISE(const StoredColumn column, stored_.FindColumn(range.column));
    const std::string name = table_.dialect().Quote(column.name);
    ARROW_ASSIGN_OR_RAISE(const std::string sql,
                          Between(name, arrow::int64(), range.from, range.to));
    return range.from ? sql : fmt::format("({} OR {} IS NULL)", sql, name);
  }

  BatchPtr TakeValues() { return MakeBatch(1, std::move(values_)); }

 private:
  static constexpr size_t kMostValues = 10'000;

  Result<std::string> Combine(const ScanCondition& condition) {
    const size_t values_before = values_.size();
    std::vector<std::string> parts;
    for (const ScanCondition& operand : condition.operands) {
      ARROW_ASSIGN_OR_RAISE(std::string part, Write(operand));
      if (!part.empty()) {
        parts.push_back(std::move(part));
      } else if (condition.kind == Test::kOr) {
        values_.resize(values_before);
        return "";
      }
    }
    if (parts.empty()) return "";
    return fmt::format("({})", fmt::join(parts, condition.kind == Test::kOr ? " OR " : " AND "));
  }

  static bool ComparesAlike(const ScanCondition& condition, const Type& declared,
                            const StoredColumn& column) {
    using enum StoredColumn::Kind;
    if (declared.is_integer() || declared.id == TypeId::kDecimal) {
      return column.kind == kInteger ||
             (column.kind == kDecimal && column.type.scale <= declared.scale);
    }
    if (declared.id == TypeId::kBoolean) return column.kind == kBoolean;
    if (declared.id == TypeId::kDate) {
      return column.kind == kDate &&
             IsOrdinaryDay(static_cast<const arrow::Date32Array&>(*condition.value).Value(0));
    }
    // Under any collation, the same bytes are equal. Nothing else can be relied on.
    if (!declared.is_string() || column.kind != kText || condition.kind != Test::kEqual)
      return false;
    const auto text = static_cast<const arrow::StringArray&>(*condition.value).GetView(0);
    return std::ranges::all_of(
        text, [&](unsigned char c) { return c != 0 && (c < 128 || column.holds_any_text); });
  }

  /// A value that is cut to the declared precision, or moved to another zone, is compared with a
  /// wider range.
  Result<std::string> CompareTimestamp(const std::string& name, const ScanCondition& condition,
                                       const Type& declared, const StoredColumn& column) {
    using enum StoredColumn::Kind;
    constexpr int64_t kSecond = 1'000'000;
    constexpr int64_t kDay = kSecondsPerDay * kSecond;
    const int64_t micros = static_cast<const arrow::TimestampArray&>(*condition.value).Value(0);
    const bool is_timestamp = column.kind == kTimestamp || column.kind == kZonedTimestamp;
    if (!is_timestamp || !IsOrdinaryDay(FloorDiv(micros, kDay))) return "";
    const bool is_moved = column.kind == kZonedTimestamp || reading_.server_zone;
    if (!is_moved && column.type.precision <= declared.precision) {
      return Compare(name, condition.kind, condition.value);
    }
    if (condition.kind == Test::kNotEqual) return "";
    const int64_t margin = is_moved ? 3 * kDay : kSecond;
    const bool is_less = condition.kind == Test::kLess || condition.kind == Test::kLessOrEqual;
    const bool is_greater = !is_less && condition.kind != Test::kEqual;
    return Between(name, condition.value->type(),
                   is_less ? std::nullopt : std::optional(micros - margin),
                   is_greater ? std::nullopt : std::optional(micros + margin));
  }

  Result<std::string> Between(const std::string& name, const std::shared_ptr<arrow::DataType>& type,
                              std::optional<int64_t> from, std::optional<int64_t> to) {
    std::vector<std::string> parts;
    for (const auto& [test, bound] : {std::pair(Test::kGreaterOrEqual, from), {Test::kLess, to}}) {
      if (!bound) continue;
      ARROW_ASSIGN_OR_RAISE(const auto scalar, arrow::MakeScalar(type, *bound));
      ARROW_ASSIGN_OR_RAISE(ArrayPtr value, arrow::MakeArrayFromScalar(*scalar, 1));
      parts.push_back(Compare(name, test, std::move(value)));
    }
    return fmt::format("({})", fmt::join(parts, " AND "));
  }

  std::string Compare(const std::string& name, Test test, ArrayPtr value) {
    values_.push_back(std::move(value));
    return fmt::format("{} {} {}", name, SignOf(test),
                       table_.dialect().Placeholder(std::ssize(values_)));
  }

  const JdbcTable& table_;
  const StoredTable& stored_;
  const ValueReading reading_;
  arrow::ArrayVector values_;
};

}  // namespace

Result<ScanQuery> MakeScanQuery(const Scan& scan, const StoredTable& stored,
                                const ScanRange& range) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<StoredColumn> columns, stored.FindColumns(scan.columns));
  std::vector<std::string> names;
  for (const StoredColumn& column : columns)
    names.push_back(scan.table.dialect().Quote(column.name));
  if (names.empty()) names.emplace_back("1");
  ConditionWriter writer(scan.table, stored);
  std::vector<std::string> conditions(2);
  ARROW_ASSIGN_OR_RAISE(conditions[0], writer.Write(range));
  ARROW_ASSIGN_OR_RAISE(conditions[1], writer.Write(scan.condition));
  std::erase(conditions, "");
  return ScanQuery{fmt::format("SELECT {} FROM {}{}{}", fmt::join(names, ", "), stored.sql_name,
                               conditions.empty() ? "" : " WHERE ", fmt::join(conditions, " AND ")),
                   writer.TakeValues()};
}

}  // namespace inlet::jdbc
