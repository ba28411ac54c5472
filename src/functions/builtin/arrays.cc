// Elements count from 1. Unlike `=`, these functions take NULL elements to be equal.
#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "functions/distinct.h"
#include "functions/registry.h"

namespace inlet {
namespace {

using MaybeCell = std::optional<Cell>;

const Type& ElementType(const Call& call) { return call.type(0).fields[0].type; }

/// For a function that returns an array of the type of its first argument.
template <typename Function>
Binder Rearranging(Function function) {
  return [function](Call& call) { return call.Returning(call.type(0)).PerRow(function); };
}

template <typename Function>
Binder Picking(Function function) {
  return [function](Call& call) { return call.Returning(ElementType(call)).PerRow(function); };
}

/// For a function of several arrays.
template <typename Function>
Binder Combining(Function function) {
  return [function](Call& call) -> Term {
    ARROW_ASSIGN_OR_RAISE(call.result, call.Unify());
    return call.PerRow(function);
  };
}

/// Gives the elements of the first argument, and the second argument, one type.
Status UnifyWithElement(Call& call) {
  const std::optional<Type> element = CommonType({ElementType(call), call.type(1)});
  if (!element) {
    return Error("the elements of the array are of type {}, not {}", ElementType(call).ToString(),
                 call.type(1).ToString());
  }
  ARROW_RETURN_NOT_OK(call.Convert(0, Type::Array(*element)));
  if (call.result.id == TypeId::kNull) call.result = call.type(0);
  return call.Convert(1, *element);
}

template <typename Function>
Binder WithElement(Function function) {
  return [function](Call& call) -> Term {
    ARROW_RETURN_NOT_OK(UnifyWithElement(call));
    return call.PerRow(function);
  };
}

Term BindArray(Call& call) {
  ARROW_ASSIGN_OR_RAISE(Type element, call.Unify());
  return call.Returning(Type::Array(std::move(element))).PerRow([](Rest values) { return values; });
}

Term BindItem(Call& call) {
  if (call.ConstantInteger(1).value_or(1) < 1) {
    return Error("the elements of an array count from 1, not {}", *call.ConstantInteger(1));
  }
  return call.Returning(ElementType(call)).PerRow([](Cell array, int64_t position) {
    return position >= 1 && position <= array.size() ? array[position - 1] : Cell();
  });
}

Result<Cell> OnlyElement(Cell array) {
  if (array.size() > 1) return Error("ELEMENT needs an array of one element, not {}", array.size());
  return array.size() == 1 ? array[0] : Cell();
}

int32_t Cardinality(Cell collection) { return collection.size(); }

int32_t ArrayPosition(Cell array, Cell wanted) {
  for (int32_t i = 0; i < array.size(); ++i) {
    if (array[i] == wanted) return i + 1;
  }
  return 0;
}

bool Contains(Cell array, MaybeCell wanted) {
  return ArrayPosition(array, wanted.value_or(Cell())) > 0;
}

Rest Append(Cell array, MaybeCell element, Cells& out) {
  array.AppendElementsTo(&out);
  out.push_back(element.value_or(Cell()));
  return out;
}

Rest Prepend(Cell array, MaybeCell element, Cells& out) {
  out.push_back(element.value_or(Cell()));
  array.AppendElementsTo(&out);
  return out;
}

Rest Remove(Cell array, MaybeCell element, Cells& out) {
  array.AppendElementsTo(&out);
  std::erase(out, element.value_or(Cell()));
  return out;
}

Rest ArrayReverse(Cell array, Cells& out) {
  for (int32_t i = array.size() - 1; i >= 0; --i) out.push_back(array[i]);
  return out;
}

Rest Slice(Cell array, int32_t first, int32_t last, Cells& out) {
  const auto from_start = [&](int32_t position) {
    if (position < 0) position += array.size() + 1;
    return position == 0 ? 1 : position;
  };
  for (int32_t i = std::max(from_start(first), 1); i <= std::min(from_start(last), array.size());
       ++i) {
    out.push_back(array[i - 1]);
  }
  return out;
}

Rest Sort(Cell array, bool ascending, bool nulls_first, Cells& out) {
  array.AppendElementsTo(&out);
  std::ranges::sort(out, [=](Cell a, Cell b) {
    return (a.is_null() || b.is_null() ? nulls_first : ascending) ? a < b : b < a;
  });
  return out;
}

Rest SortWithNullLowest(Cell array, bool ascending, Cells& out) {
  return Sort(array, ascending, ascending, out);
}

std::optional<Rest> ArrayConcat(Rest arrays, Cells& out) {
  for (const Cell array : arrays) {
    if (array.is_null()) return std::nullopt;
    array.AppendElementsTo(&out);
  }
  return out;
}

struct DistinctElements {
  std::optional<Rest> operator()(Rest arrays, Cells& out) {
    if (!ArrayConcat(arrays, out)) return std::nullopt;
    return distinct.Elements(&out);
  }

  Distinct distinct;
};

/// The distinct elements of one array that are, or are not, in another.
struct FilterByMembership {
  Rest operator()(Cell array, Cell other, Cells& out, Cells& sorted) {
    other.AppendElementsTo(&sorted);
    std::ranges::sort(sorted);
    array.AppendElementsTo(&out);
    std::erase_if(
        out, [&](Cell cell) { return std::ranges::binary_search(sorted, cell) != keep_members; });
    return distinct.Elements(&out);
  }

  bool keep_members;
  Distinct distinct;
};

Binder ExtremeElement(bool greatest) {
  return Picking([greatest](Cell array) {
    Cell best;
    for (int32_t i = 0; i < array.size(); ++i) {
      if (array[i].is_null()) continue;
      if (best.is_null() || (greatest ? best < array[i] : array[i] < best)) best = array[i];
    }
    return best;
  });
}

Term BindJoin(Call& call) {
  if (!ElementType(call).is_string()) {
    return Error("ARRAY_JOIN needs an array of strings; use CAST(... AS ARRAY<STRING>)");
  }
  return call.PerRow([](Cell array, std::string_view separator, Rest for_null,
                        std::string& out) -> std::optional<std::string_view> {
    if (!for_null.empty() && for_null[0].is_null()) return std::nullopt;
    std::string_view before;
    for (int32_t i = 0; i < array.size(); ++i) {
      if (array[i].is_null() && for_null.empty()) continue;
      out.append(before).append((array[i].is_null() ? for_null[0] : array[i]).text());
      before = separator;
    }
    return out;
  });
}

}  // namespace

Family ArrayFunctions() {
  return {"Arrays",
          {
              {"ARRAY",
               "An array of the values.",
               "ARRAY[1, 2][2] = 2",
               {{"(ANY, ANY...) -> ARRAY NOT NULL", BindArray}}},
              {"ITEM",
               "Element n, from 1, or NULL. Written `array[n]`.",
               "ARRAY[1, 2][3] IS NULL",
               {{"(ARRAY, BIGINT) -> ANY", BindItem}}},
              {"CARDINALITY",
               "The number of elements or entries.",
               "CARDINALITY(ARRAY[7, 8]) = 2",
               {{"(ARRAY) -> INT", PerRow(Cardinality)}, {"(MAP) -> INT", PerRow(Cardinality)}}},
              {"ELEMENT",
               "The only element, or NULL if there is none. Fails if there are more.",
               "ELEMENT(ARRAY[7]) = 7",
               {{"(ARRAY) -> ANY", Picking(OnlyElement)}}},
              {"ARRAY_CONTAINS",
               "Whether the value is an element.",
               "ARRAY_CONTAINS(ARRAY[1, 2], 2)",
               {{"(ARRAY, ANY) -> BOOLEAN", WithElement(Contains)}}},
              {"ARRAY_POSITION",
               "Where the value first is, or 0.",
               "ARRAY_POSITION(ARRAY[7, 8], 8) = 2",
               {{"(ARRAY, ANY) -> INT", WithElement(ArrayPosition)}}},
              {"ARRAY_APPEND",
               "With the value at the end.",
               "ARRAY_APPEND(ARRAY[1], 2) = ARRAY[1, 2]",
               {{"(ARRAY, ANY) -> ARRAY", WithElement(Append)}}},
              {"ARRAY_PREPEND",
               "With the value at the start.",
               "ARRAY_PREPEND(ARRAY[1], 2) = ARRAY[2, 1]",
               {{"(ARRAY, ANY) -> ARRAY", WithElement(Prepend)}}},
              {"ARRAY_REMOVE",
               "Without the elements that equal the value.",
               "ARRAY_REMOVE(ARRAY[1, 2, 1], 1) = ARRAY[2]",
               {{"(ARRAY, ANY) -> ARRAY", WithElement(Remove)}}},
              {"ARRAY_REVERSE",
               "In reverse order.",
               "ARRAY_REVERSE(ARRAY[1, 2]) = ARRAY[2, 1]",
               {{"(ARRAY) -> ARRAY", Rearranging(ArrayReverse)}}},
              {"ARRAY_SLICE",
               "The elements from one position through another; negative ones count from the end.",
               "ARRAY_SLICE(ARRAY[1, 2, 3], 2, -1) = ARRAY[2, 3]",
               {{"(ARRAY, INT, INT = -1) -> ARRAY", Rearranging(Slice)}}},
              {"ARRAY_SORT",
               "Sorted: ascending or not, and with NULL first or not. By default NULL is lowest.",
               "ARRAY_SORT(ARRAY[2, 3, 1], FALSE) = ARRAY[3, 2, 1]",
               {{"(ARRAY, BOOLEAN = TRUE) -> ARRAY", Rearranging(SortWithNullLowest)},
                {"(ARRAY, BOOLEAN, BOOLEAN) -> ARRAY", Rearranging(Sort)}}},
              {"ARRAY_DISTINCT",
               "Without repeats.",
               "ARRAY_DISTINCT(ARRAY[2, 1, 2]) = ARRAY[2, 1]",
               {{"(ARRAY) -> ARRAY", Combining(DistinctElements())}}},
              {"ARRAY_CONCAT",
               "The elements of all the arrays.",
               "ARRAY_CONCAT(ARRAY[1], ARRAY[1]) = ARRAY[1, 1]",
               {{"(ARRAY, ARRAY...) -> ARRAY", Combining(ArrayConcat)}}},
              {"ARRAY_UNION",
               "The elements of either array, without repeats.",
               "ARRAY_UNION(ARRAY[1, 2], ARRAY[2, 3]) = ARRAY[1, 2, 3]",
               {{"(ARRAY, ARRAY) -> ARRAY", Combining(DistinctElements())}}},
              {"ARRAY_INTERSECT",
               "The elements of both arrays, without repeats.",
               "ARRAY_INTERSECT(ARRAY[1, 2], ARRAY[2, 3]) = ARRAY[2]",
               {{"(ARRAY, ARRAY) -> ARRAY", Combining(FilterByMembership{.keep_members = true})}}},
              {"ARRAY_EXCEPT",
               "The elements of the first array alone, without repeats.",
               "ARRAY_EXCEPT(ARRAY[1, 2], ARRAY[2, 3]) = ARRAY[1]",
               {{"(ARRAY, ARRAY) -> ARRAY", Combining(FilterByMembership{.keep_members = false})}}},
              {"ARRAY_MAX",
               "The largest element that is not NULL.",
               "ARRAY_MAX(ARRAY[1, 3, 2]) = 3",
               {{"(ARRAY) -> ANY", ExtremeElement(true)}}},
              {"ARRAY_MIN",
               "The smallest element that is not NULL.",
               "ARRAY_MIN(ARRAY[1, 3, 2]) = 1",
               {{"(ARRAY) -> ANY", ExtremeElement(false)}}},
              {"ARRAY_JOIN",
               "The strings with a separator between them. NULL is left out, or shown as the third "
               "argument.",
               "ARRAY_JOIN(ARRAY['a', NULL, 'b'], '-') = 'a-b'",
               {{"(ARRAY, STRING) -> STRING", BindJoin},
                {"(ARRAY, STRING, STRING) -> STRING", BindJoin}}},
          }};
}

}  // namespace inlet
