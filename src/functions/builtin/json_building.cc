// Writing JSON text. As in Flink, the keys of every object are sorted.
#include <arrow/array.h>
#include <arrow/util/base64.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "functions/registry.h"
#include "types/json_tokens.h"
#include "types/number_text.h"
#include "types/time_text.h"
#include "types/value_text.h"

namespace inlet {
namespace {

using enum TypeId;
using std::string_view;

/// Appends a value that is not NULL.
using Writer = std::function<void(Cell, std::string*)>;

/// The members of an object, or the elements of an array, which have no keys.
struct Part {
  string_view key;
  Cell value;
  const Writer* write;
};

void WriteParts(std::vector<Part>* parts, bool is_object, std::string* out) {
  if (is_object) std::ranges::stable_sort(*parts, {}, &Part::key);
  out->push_back(is_object ? '{' : '[');
  string_view separator;
  for (auto part = parts->begin(); part != parts->end(); ++part) {
    if (is_object && part + 1 != parts->end() && part[1].key == part->key) continue;
    out->append(std::exchange(separator, ","));
    if (is_object) {
      AppendJsonString(part->key, out);
      out->push_back(':');
    }
    if (part->value.is_null()) {
      out->append("null");
    } else {
      (*part->write)(part->value, out);
    }
  }
  out->push_back(is_object ? '}' : ']');
}

void WriteDecimal(Int128 unscaled, int scale, std::string* out) {
  for (; unscaled != 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  AppendScientificDecimal(unscaled, unscaled == 0 ? 0 : scale, out);
}

void WriteTimestamp(int64_t ticks, const Type& type, std::string* out) {
  const EpochTime time = EpochTime::FromTicks(ticks, TicksPerSecond(type.precision));
  int digits = 0;
  while (time.Truncate(digits) != time) ++digits;
  out->push_back('"');
  AppendDate(time.days(), out);
  out->push_back('T');
  AppendTime(time.second_of_day(), time.nanos, digits, out);
  out->append(type.id == kTimestampLtz ? "Z\"" : "\"");
}

void WritePlain(Cell cell, const Type& type, std::string* out) {
  switch (type.id) {
    case kBoolean:
      out->append(cell.As<bool>() ? "true" : "false");
      return;
    case kTinyInt:
      return AppendInteger(cell.As<int8_t>(), out);
    case kSmallInt:
      return AppendInteger(cell.As<int16_t>(), out);
    case kInt:
      return AppendInteger(cell.As<int32_t>(), out);
    case kBigInt:
      return AppendInteger(cell.As<int64_t>(), out);
    case kFloat:
    case kDouble: {
      const double value = type.id == kFloat ? cell.As<float>() : cell.As<double>();
      const string_view quote = std::isfinite(value) ? "" : "\"";
      out->append(quote);
      type.id == kFloat ? AppendFloat(cell.As<float>(), out) : AppendDouble(value, out);
      out->append(quote);
      return;
    }
    case kDecimal:
      return WriteDecimal(cell.As<Int128>(), type.scale, out);
    case kChar:
    case kVarChar:
      return AppendJsonString(cell.text(), out);
    case kBinary:
    case kVarBinary:
      return AppendJsonString(arrow::util::base64_encode(cell.text()), out);
    case kTimestamp:
    case kTimestampLtz:
      return WriteTimestamp(cell.As<int64_t>(), type, out);
    default:
      return AppendJsonString(ValueText(*cell.array().ToArray(), cell.index(), type), out);
  }
}

Result<Writer> WriterFor(const Type& type) {
  if (!type.is_nested())
    return Writer([type](Cell cell, std::string* out) { WritePlain(cell, type, out); });
  std::vector<Writer> inner;
  for (const Field& field : type.fields) {
    ARROW_ASSIGN_OR_RAISE(inner.emplace_back(), WriterFor(field.type));
  }
  if (type.id == kMultiset) inner.push_back(*WriterFor(Type::Of(kInt)));
  if (type.id != kArray && type.id != kRow && !type.fields[0].type.is_string()) {
    return Error("the keys of a JSON object are strings; CAST the keys of {}", type.ToString());
  }
  return Writer([type, inner](Cell cell, std::string* out) {
    std::vector<Part> parts;
    for (size_t i = 0; type.id == kRow && i < inner.size(); ++i) {
      parts.push_back({type.fields[i].name, cell.field(i), &inner[i]});
    }
    for (int32_t i = 0; type.id != kRow && i < cell.size(); ++i) {
      parts.push_back(type.id == kArray
                          ? Part{"", cell[i], &inner[0]}
                          : Part{cell[i].field(0).text(), cell[i].field(1), &inner[1]});
    }
    WriteParts(&parts, type.id != kArray, out);
  });
}

/// What another constructor gives is JSON already, and is not quoted.
Result<Writer> WriterFor(const Expression& argument) {
  const bool is_json = argument.kind() == Expression::Kind::kCall &&
                       (argument.name() == "JSON_OBJECT" || argument.name() == "JSON_ARRAY");
  if (!is_json) return WriterFor(argument.type());
  return Writer([](Cell cell, std::string* out) { out->append(cell.text()); });
}

Term BindConstructor(Call& call) {
  const bool is_object = call.name == "JSON_OBJECT";
  const size_t step = is_object ? 2 : 1;
  std::vector<Writer> writers;
  for (size_t i = step; i < call.size(); i += step) {
    if (is_object && !call.ConstantText(i - 1))
      return Error("the keys of JSON_OBJECT must be string literals");
    ARROW_ASSIGN_OR_RAISE(writers.emplace_back(), WriterFor(*call.arguments[i]));
  }
  // As a literal, it would be quoted inside another.
  call.foldable = false;
  return call.PerRow([=, keeps_null = call.symbol(0) == "NULL"](
                         Rest values, std::vector<Part>& parts, std::string& out) -> string_view {
    for (size_t i = 0; i < writers.size(); ++i) {
      const Cell value = values[i * step + step - 1];
      if (keeps_null || !value.is_null())
        parts.push_back({is_object ? values[i * step].text() : "", value, &writers[i]});
    }
    WriteParts(&parts, is_object, &out);
    return out;
  });
}

Term BindString(Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Writer write, WriterFor(call.type(0)));
  return call.PerRow([write](Cell value, std::string& out) -> string_view {
    write(value, &out);
    return out;
  });
}

}  // namespace

Family JsonBuildingFunctions() {
  return {"Writing JSON",
          {
              {"JSON_STRING",
               "The value as JSON.",
               R"(JSON_STRING(ARRAY['a', NULL]) = '["a",null]')",
               {{"(ANY) -> STRING", BindString}}},
              {"JSON_OBJECT",
               "An object with sorted keys. ABSENT ON NULL leaves out those whose value is NULL.",
               R"(JSON_OBJECT('b' VALUE 1, 'a' VALUE JSON_ARRAY()) = '{"a":[],"b":1}')",
               {{"(KEYWORD, ANY...) -> STRING NOT NULL", BindConstructor}}},
              {"JSON_ARRAY",
               "An array of the values that are not NULL, or with NULL ON NULL, of all.",
               R"(JSON_ARRAY(1, 'a') = '[1,"a"]')",
               {{"(KEYWORD, ANY...) -> STRING NOT NULL", BindConstructor}}},
          }};
}

}  // namespace inlet
