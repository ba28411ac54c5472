// The model says in the plainest way what the operators must give.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "functions/aggregates/aggregate_call.h"
#include "types/sort_column.h"
#include "types/testing.h"

namespace inlet {

inline JsonRow CellsAt(const JsonRow& row, const std::vector<int>& columns) {
  JsonRow cells;
  for (const int column : columns) cells.push_back(row[column]);
  return cells;
}

inline std::strong_ordering CompareRows(const std::vector<Samples>& columns,
                                        const std::vector<SortColumn>& order, const JsonRow& left,
                                        const JsonRow& right) {
  for (const SortColumn& key : order) {
    const auto place = [&](const JsonRow& row) -> int64_t {
      const int64_t rank = columns[key.column].Rank(row[key.column]);
      if (rank == 0) return key.nulls_first ? INT64_MIN : INT64_MAX;
      return key.descending ? -rank : rank;
    };
    if (place(left) != place(right)) return place(left) <=> place(right);
  }
  return std::strong_ordering::equal;
}

inline SortColumn RandomSortColumn(int column, std::mt19937& random) {
  return {column, random() % 2 == 0, random() % 2 == 0};
}

/// Returns a call that the planner could make for the argument, with a random DISTINCT and FILTER.
inline AggregateCall RandomCall(Reduction reduction, const Type& type, int argument, int filter,
                                std::mt19937& random) {
  const bool compares = reduction == Reduction::kMin || reduction == Reduction::kMax;
  if ((reduction == Reduction::kSum && type.id != TypeId::kBigInt) ||
      (compares && type.is_nested()) ||
      (reduction == Reduction::kMultiset && type.id == TypeId::kNull)) {
    reduction = Reduction::kCount;
  }
  AggregateCall call{
      .reduction = reduction, .argument = argument, .distinct = random() % 3 == 0, .type = type};
  if (random() % 3 == 0) call.filter = filter;
  if (reduction >= Reduction::kFirst && reduction <= Reduction::kList) {
    call.keeps_nulls = random() % 2 == 0;
  }
  if (reduction == Reduction::kCount) call.type = Type::Of(TypeId::kBigInt);
  if (reduction == Reduction::kList) call.type = Type::Array(type);
  if (reduction == Reduction::kMultiset) {
    call.type = {.id = TypeId::kMultiset, .fields = {{"element", type}}};
  }
  return call;
}

inline constexpr std::array kReductions = {Reduction::kCount, Reduction::kSum,     Reduction::kMin,
                                           Reduction::kMax,   Reduction::kFirst,   Reduction::kLast,
                                           Reduction::kList,  Reduction::kMultiset};

inline std::string ReduceRows(const AggregateCall& call, const Samples& argument,
                              const JsonRows& rows) {
  std::vector<std::string> values;
  std::vector<std::string> distinct;
  for (const JsonRow& row : rows) {
    const std::string& value = row[call.argument];
    if (call.filter && row[*call.filter] != "true") continue;
    if (value == "null" && !call.keeps_nulls) continue;
    values.push_back(value);
    if (std::ranges::count(distinct, value) == 0) distinct.push_back(value);
  }
  if (call.distinct) values = distinct;
  if (call.reduction == Reduction::kCount) return std::to_string(values.size());
  if (call.reduction == Reduction::kMultiset) {
    for (std::string& value : distinct) {
      value = fmt::format("[{},{}]", value, std::ranges::count(values, value));
    }
    return fmt::format("[{}]", fmt::join(distinct, ","));
  }
  if (values.empty()) return "null";
  const auto rank = [&](const std::string& value) { return argument.Rank(value); };
  if (call.reduction == Reduction::kMin) return std::ranges::min(values, {}, rank);
  if (call.reduction == Reduction::kMax) return std::ranges::max(values, {}, rank);
  if (call.reduction == Reduction::kFirst) return values.front();
  if (call.reduction == Reduction::kLast) return values.back();
  if (call.reduction == Reduction::kList) return fmt::format("[{}]", fmt::join(values, ","));
  uint64_t sum = 0;
  for (const std::string& value : values) sum += std::stoll(value);
  return std::to_string(static_cast<int64_t>(sum));
}

}  // namespace inlet
