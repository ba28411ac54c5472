#include "planner/scan_conditions.h"

#include <arrow/array.h>

#include <algorithm>
#include <map>

#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

using Test = ScanCondition::Kind;

/// A database takes only so many values in one statement.
constexpr size_t kMostPushedTests = 1'000;

bool AlwaysHolds(const ScanCondition& condition) {
  return condition.kind == Test::kAnd && condition.operands.empty();
}

size_t CountTests(const ScanCondition& condition) {
  size_t count = condition.column.empty() ? 0 : 1;
  for (const ScanCondition& operand : condition.operands) count += CountTests(operand);
  return count;
}

ScanCondition AllOf(std::vector<ScanCondition> operands) {
  size_t tests = 0;
  std::erase_if(operands, [&](const ScanCondition& operand) {
    const size_t own = CountTests(operand);
    const bool is_kept = own > 0 && tests + own <= kMostPushedTests;
    tests += is_kept ? own : 0;
    return !is_kept;
  });
  return operands.size() == 1 ? operands[0]
                              : ScanCondition{.kind = Test::kAnd, .operands = std::move(operands)};
}

ScanCondition AnyOf(std::vector<ScanCondition> operands) {
  if (std::ranges::any_of(operands, AlwaysHolds)) return {};
  return operands.size() == 1 ? operands[0]
                              : ScanCondition{.kind = Test::kOr, .operands = std::move(operands)};
}

/// A condition translator gives a condition that always holds for whatever it cannot translate.
class ConditionTranslator {
 public:
  ConditionTranslator(const Planning& planning, const ScannedTable& table)
      : planning_(planning), table_(table) {}

  std::vector<ScanCondition> Each(const Expressions& conditions) const {
    std::vector<ScanCondition> all;
    for (const ExpressionPtr& condition : conditions) all.push_back(Translate(condition));
    return all;
  }

 private:
  ScanCondition Translate(const ExpressionPtr& condition) const {
    if (condition->kind() != Expression::Kind::kCall)
      return Compare(condition, Test::kEqual, MakeBooleanLiteral(true));
    const std::string& name = condition->name();
    const Expressions& operands = condition->arguments();
    if (name == "AND") return AllOf(Each(operands));
    if (name == "OR") return AnyOf(Each(operands));
    if (name == "IS NULL") return TestNull(operands[0], Test::kIsNull);
    if (name == "IS NOT NULL") return TestNull(operands[0], Test::kIsNotNull);
    if (name == "BETWEEN") {
      return AllOf({Compare(operands[0], Test::kGreaterOrEqual, operands[1]),
                    Compare(operands[0], Test::kLessOrEqual, operands[2])});
    }
    if (name != "IN") return TranslateComparison(name, operands);
    std::vector<ScanCondition> choices;
    for (const ExpressionPtr& value : operands | std::views::drop(1))
      choices.push_back(Compare(operands[0], Test::kEqual, value));
    return AnyOf(std::move(choices));
  }

  ScanCondition TranslateComparison(const std::string& name, const Expressions& operands) const {
    // The second test is the one with the operands swapped.
    static const std::map<std::string, std::pair<Test, Test>> tests = {
        {"=", {Test::kEqual, Test::kEqual}},  {"<>", {Test::kNotEqual, Test::kNotEqual}},
        {"<", {Test::kLess, Test::kGreater}}, {"<=", {Test::kLessOrEqual, Test::kGreaterOrEqual}},
        {">", {Test::kGreater, Test::kLess}}, {">=", {Test::kGreaterOrEqual, Test::kLessOrEqual}}};
    const auto found = tests.find(name);
    if (found == tests.end()) return {};
    return operands[0]->kind() == Expression::Kind::kLiteral
               ? Compare(operands[1], found->second.second, operands[0])
               : Compare(operands[0], found->second.first, operands[1]);
  }

  ScanCondition TestNull(const ExpressionPtr& value, Test test) const {
    const std::optional<int> position = FindStoredColumn(table_, value);
    if (!position) return {};
    return {.kind = test, .column = table_.definition().columns[*position].name};
  }

  ScanCondition Compare(const ExpressionPtr& value, Test test,
                        const ExpressionPtr& constant) const {
    const std::optional<int> position = FindStoredColumn(table_, value);
    if (!position || constant->kind() != Expression::Kind::kLiteral) return {};
    const Column& column = table_.definition().columns[*position];
    ArrayPtr exact = FindExactValue(constant, column.type);
    if (!exact || exact->IsNull(0)) return {};
    return {.kind = test, .column = column.name, .value = std::move(exact)};
  }

  /// Returns the constant in the form of a type, or null if that would change it.
  ArrayPtr FindExactValue(const ExpressionPtr& constant, const Type& type) const {
    if (type.is_nested()) return nullptr;
    if (type.is_string() && constant->type().is_string()) return constant->value();
    const Term cast = planning_.Cast(constant, type);
    const Term is_equal = planning_.Call("=", {cast, constant});
    if (!is_equal.ok() || (*is_equal)->ToString() != "TRUE") return nullptr;
    return (*cast)->value();
  }

  const Planning& planning_;
  const ScannedTable& table_;
};

}  // namespace

std::optional<int> FindStoredColumn(const ScannedTable& table, const ExpressionPtr& value) {
  const ExpressionPtr column = WithoutWidening(value);
  const std::vector<Column>& columns = table.definition().columns;
  const bool is_stored = column->kind() == Expression::Kind::kColumn &&
                         column->column() < std::ssize(columns) &&
                         columns[column->column()].kind == Column::Kind::kPhysical;
  return is_stored ? std::optional(column->column()) : std::nullopt;
}

ScanCondition MakeScanCondition(const Planning& planning, const std::vector<const Scan*>& scans) {
  const ConditionTranslator translator(planning, *scans.front()->table);
  std::vector<ScanCondition> wanted;
  for (const Scan* scan : scans) wanted.push_back(AllOf(translator.Each(scan->conditions)));
  return AllOf({AnyOf(std::move(wanted))});
}

}  // namespace inlet::planner
