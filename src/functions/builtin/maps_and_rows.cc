#include <arrow/array.h>

#include <algorithm>
#include <span>
#include <string>

#include "base/text.h"
#include "functions/distinct.h"
#include "functions/registry.h"

namespace inlet {
namespace {

Type KeyType(const Type& map) { return map.fields[0].type; }

Type ValueType(const Type& map) {
  return map.id == TypeId::kMap ? map.fields[1].type : Type::Of(TypeId::kInt);
}

Term BindRow(Call& call) {
  Fields fields;
  for (size_t i = 0; i < call.size(); ++i)
    fields.push_back({fmt::format("EXPR${}", i), call.type(i)});
  return call.Returning(Type::Row(std::move(fields))).PerRow([](Rest values) { return values; });
}

Term BindMap(Call& call) {
  if (call.size() % 2 != 0)
    return Error("MAP takes keys and values in turn, but a value is missing");
  ARROW_ASSIGN_OR_RAISE(Type key, call.Unify(0, 2));
  ARROW_ASSIGN_OR_RAISE(Type value, call.Unify(1, 2));
  return call.Returning(Type::Map(std::move(key), std::move(value)))
      .PerRow([distinct = Distinct()](Rest parts, Cells& entries) mutable {
        entries.assign(parts.begin(), parts.end());
        return distinct.Entries(&entries);
      });
}

Term BindMapFromArrays(Call& call) {
  return call.Returning(Type::Map(call.type(0).fields[0].type, call.type(1).fields[0].type))
      .PerRow(
          [distinct = Distinct()](Cell keys, Cell values, Cells& entries) mutable -> Result<Rest> {
            if (keys.size() != values.size()) {
              return Error("MAP_FROM_ARRAYS has {} but {}", Count(keys.size(), "key"),
                           Count(values.size(), "value"));
            }
            for (int32_t i = 0; i < keys.size(); ++i)
              entries.insert(entries.end(), {keys[i], values[i]});
            return distinct.Entries(&entries);
          });
}

Term BindMapUnion(Call& call) {
  ARROW_ASSIGN_OR_RAISE(call.result, call.Unify());
  return call.PerRow(
      [distinct = Distinct()](Rest maps, Cells& entries) mutable -> std::optional<Rest> {
        for (const Cell map : maps) {
          if (map.is_null()) return std::nullopt;
          for (int32_t i = 0; i < map.size(); ++i) {
            entries.insert(entries.end(), {map[i].field(0), map[i].field(1)});
          }
        }
        return distinct.Entries(&entries);
      });
}

Term BindLookUp(Call& call) {
  const Type map = call.type(0);
  const std::optional<Type> key = CommonType({KeyType(map), call.type(1)});
  if (!key) {
    return Error("the keys of the map are of type {}, not {}", KeyType(map).ToString(),
                 call.type(1).ToString());
  }
  if (!key->is_string()) {
    Type widened = map;
    widened.fields[0].type = *key;
    ARROW_RETURN_NOT_OK(call.Convert(0, widened));
  }
  ARROW_RETURN_NOT_OK(call.Convert(1, *key));
  return call.Returning(ValueType(map)).PerRow([](Cell entries, Cell wanted) {
    for (int32_t i = entries.size() - 1; i >= 0; --i) {
      if (entries[i].field(0) == wanted) return entries[i].field(1);
    }
    return Cell();
  });
}

Binder MapPart(size_t part) {
  return [part](Call& call) {
    const Type element = part == 0 ? KeyType(call.type(0)) : ValueType(call.type(0));
    return call.Returning(Type::Array(element)).PerRow([part](Cell map, Cells& parts) -> Rest {
      for (int32_t i = 0; i < map.size(); ++i) parts.push_back(map[i].field(part));
      return parts;
    });
  };
}

Term BindEntries(Call& call) {
  const Type entry =
      Type::Row({{"key", KeyType(call.type(0))}, {"value", ValueType(call.type(0))}});
  return call.Returning(Type::Array(entry)).PerRow([](Cell map, Cells& entries) -> Rest {
    map.AppendElementsTo(&entries);
    return entries;
  });
}

Term BindFieldByKey(Call& call) {
  if (const auto name = call.ConstantText(1)) return MakeFieldAccess(call.arguments[0], *name);
  const Fields& fields = call.type(0).fields;
  const int64_t position = call.ConstantInteger(1).value_or(0);
  if (position < 1 || position > std::ssize(fields)) {
    return Error("a field of a row is chosen by its name, or by a number from 1 to {}",
                 fields.size());
  }
  return MakeFieldAccess(call.arguments[0], fields[position - 1].name);
}

}  // namespace

Result<ExpressionPtr> MakeFieldAccess(ExpressionPtr row, std::string_view name) {
  const Type& type = row->type();
  if (type.id != TypeId::kRow) {
    return Error("{} has no field '{}', as it is of type {}", row->ToString(), name,
                 type.ToString());
  }
  const auto field = std::ranges::find(type.fields, name, &Field::name);
  if (field == type.fields.end()) {
    std::vector<std::string> names;
    for (const Field& each : type.fields) names.push_back(each.name);
    return Error("{} has no field '{}'{}", row->ToString(), name, DidYouMean(name, names));
  }
  const auto index = static_cast<int>(field - type.fields.begin());
  const BoundCall call = {.kernel = [index](const Operands& operands) {
    return static_cast<const arrow::StructArray&>(*operands.values[0]).GetFlattenedField(index);
  }};
  return ExpressionTree::Node(".", {row, MakeSymbol(field->name)},
                              field->type.WithNullable(type.nullable || field->type.nullable),
                              std::make_shared<BoundCall>(call));
}

Family MapAndRowFunctions() {
  return {"Maps and rows",
          {
              {"ROW",
               "A row of the values; also written `(a, b)`.",
               "CAST(ROW(1, 'a') AS STRING) = '(1, a)'",
               {{"(ANY, ANY...) -> ROW NOT NULL", BindRow}}},
              {"MAP",
               "A map of keys and values in turn. Of equal keys, the last counts.",
               "MAP['a', 1, 'b', 2]['b'] = 2",
               {{"(ANY, ANY, ANY...) -> MAP NOT NULL", BindMap}}},
              {"ITEM",
               "The value of a key, or NULL; or a field of a row. Written `map[key]`.",
               "MAP['a', 1]['z'] IS NULL",
               {{"(MAP, ANY) -> ANY", BindLookUp}, {"(ROW, ANY) -> ANY", BindFieldByKey}}},
              {"MAP_KEYS",
               "The keys.",
               "MAP_KEYS(MAP['a', 1]) = ARRAY['a']",
               {{"(MAP) -> ARRAY", MapPart(0)}}},
              {"MAP_VALUES",
               "The values.",
               "MAP_VALUES(MAP['a', 1]) = ARRAY[1]",
               {{"(MAP) -> ARRAY", MapPart(1)}}},
              {"MAP_ENTRIES",
               "The entries, as rows of `key` and `value`.",
               "MAP_ENTRIES(MAP['a', 1]) = ARRAY[ROW('a', 1)]",
               {{"(MAP) -> ARRAY", BindEntries}}},
              {"MAP_FROM_ARRAYS",
               "A map from an array of keys and one of values.",
               "MAP_FROM_ARRAYS(ARRAY['a'], ARRAY[1]) = MAP['a', 1]",
               {{"(ARRAY, ARRAY) -> MAP", BindMapFromArrays}}},
              {"MAP_UNION",
               "The entries of all the maps. Of equal keys, the last counts.",
               "MAP_UNION(MAP['a', 1], MAP['a', 2]) = MAP['a', 2]",
               {{"(MAP, MAP...) -> MAP", BindMapUnion}}},
          }};
}

}  // namespace inlet
