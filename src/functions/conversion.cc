#include "functions/conversion.h"

#include <arrow/api.h>
#include <arrow/compute/cast.h>

#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "functions/characters.h"
#include "functions/decimal.h"
#include "functions/rowwise.h"
#include "types/number_text.h"
#include "types/value_text.h"

namespace inlet {
namespace {

using enum TypeId;

Result<ArrayPtr> Unchanged(const ArrayPtr& values) { return values; }

Conversion Chain(Conversion first, Conversion second) {
  return [first = std::move(first),
          second = std::move(second)](const ArrayPtr& values) -> Result<ArrayPtr> {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr between, first(values));
    return second(between);
  };
}

Conversion FromKernel(const Type& to, Kernel kernel) {
  return [to, kernel = std::move(kernel)](const ArrayPtr& values) {
    return kernel({.values = {values}, .rows = {.length = values->length()}, .result_type = to});
  };
}

template <typename Function>
Conversion EachValue(const Type& to, Function function) {
  return FromKernel(to, Rowwise(std::move(function)));
}

/// As a cast in Java: integers wrap, and floating-point numbers round.
Conversion Primitive(TypeId to) {
  return [options = arrow::compute::CastOptions::Unsafe(ToArrow(Type::Of(to)))](
             const ArrayPtr& values) { return CallArrow("cast", {values}, &options); };
}

template <typename Integer>
Integer Saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return value <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<Integer>(value);
}

Conversion ToDecimal(const Type& from, const Type& to) {
  const auto rescale = [scale = from.scale, to](Int128 value) {
    return RescaleDecimal(value, scale, to.precision, to.scale);
  };
  if (from.id == kDecimal) return EachValue(to, rescale);
  if (from.id != kFloat && from.id != kDouble) {
    return Chain(Primitive(kBigInt), EachValue(to, [rescale](int64_t n) { return rescale(n); }));
  }
  // The decimal is the one that the double prints as, not its exact binary value.
  const auto by_text = [to](double value, std::string& text) -> Result<std::optional<Int128>> {
    AppendDouble(value, &text);
    if (!std::isfinite(value)) return Error("{} cannot be a DECIMAL", text);
    return ParseDecimal(text, to.precision, to.scale).unscaled;
  };
  return Chain(Primitive(kDouble), EachValue(to, by_text));
}

Conversion BetweenNumbers(const Type& from, const Type& to) {
  if (to.id == kDecimal) return ToDecimal(from, to);
  Conversion to_primitive = Unchanged;
  if (from.id == kDecimal && to.is_integer()) {
    to_primitive = EachValue(Type::Of(kBigInt), [unit = PowerOfTen(from.scale)](Int128 value) {
      return static_cast<int64_t>(value / unit);
    });
  } else if (from.id == kDecimal) {
    to_primitive =
        EachValue(Type::Of(kDouble), [from](Int128 value) { return DecimalToDouble(value, from); });
  } else if ((from.id == kFloat || from.id == kDouble) && to.is_integer()) {
    to_primitive =
        Chain(Primitive(kDouble), to.id == kBigInt ? EachValue(to, Saturate<int64_t>)
                                                   : EachValue(Type::Of(kInt), Saturate<int32_t>));
  }
  return Chain(std::move(to_primitive), Primitive(to.id));
}

Conversion FitLength(const Type& to) {
  return EachValue(to, [to](std::string_view value, std::string& padded) -> std::string_view {
    value = to.is_string() ? FirstCharacters(value, to.precision) : value.substr(0, to.precision);
    if (to.id == kVarChar || to.id == kVarBinary) return value;
    const size_t length = to.is_string() ? CountCharacters(value) : value.size();
    return padded.append(value).append(to.precision - length, to.is_string() ? ' ' : '\0');
  });
}

Conversion ToText(Type from, const ConversionRules& rules) {
  if (from.is_string()) return Unchanged;
  // Flink's planner forgets the precision of a TIME.
  if (from.id == kTime) from.precision = 0;
  return [from, style = TextStyle{.zone = rules.zone, .legacy = rules.legacy_text}](
             const ArrayPtr& values) {
    return EachValue(Type::String(), [&](Cell cell, std::string& text) -> std::string_view {
      AppendValueText(*values, cell.index(), from, style, &text);
      return text;
    })(values);
  };
}

Conversion FromText(const Type& to, const ConversionRules& rules) {
  return [to, rules](const ArrayPtr& values) -> Result<ArrayPtr> {
    ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(ToArrow(to)));
    ARROW_RETURN_NOT_OK(builder->Reserve(values->length()));
    for (const auto text : static_cast<const arrow::StringArray&>(*values)) {
      if (text) {
        const Status status = AppendParsedValue(*text, to, rules.zone, builder.get());
        if (status.ok()) continue;
        if (!rules.null_on_error) {
          return Error("{}; TRY_CAST gives NULL for such a value", status.message());
        }
      }
      ARROW_RETURN_NOT_OK(builder->AppendNull());
    }
    return builder->Finish();
  };
}

/// The same bytes under another type.
Conversion Relabel(const Type& to) {
  return [type = ToArrow(to)](const ArrayPtr& values) { return values->View(type); };
}

std::optional<Conversion> ToStringOrBytes(const Type& from, const Type& to,
                                          const ConversionRules& rules) {
  if (to.is_binary() && !from.is_string() && !from.is_binary()) return std::nullopt;
  Conversion conversion = to.is_string() ? ToText(from, rules) : Relabel(to);
  if (!rules.fit_length || to.precision == Type::kMaxLength) return conversion;
  return Chain(std::move(conversion), FitLength(to));
}

Conversion FromTimestamp(const Type& from, const Type& to, const TimeZone& zone) {
  if (from.id == to.id && from.precision <= to.precision) {
    if (TicksPerSecond(from.precision) == TicksPerSecond(to.precision)) return Unchanged;
    return EachValue(to, [](EpochTime time) { return time; });
  }
  const auto shift = [zone, from = from.id, to = to.id](EpochTime time) {
    if ((from == kTimestampLtz) == (to == kTimestampLtz)) return time;
    return time.PlusSeconds(from == kTimestampLtz ? zone.OffsetAtInstant(time.seconds)
                                                  : -zone.OffsetAtLocal(time.seconds));
  };
  if (to.id == kDate) {
    return EachValue(to,
                     [shift](EpochTime time) { return static_cast<int32_t>(shift(time).days()); });
  }
  if (to.id == kTime) {
    return EachValue(to, [shift](EpochTime time) {
      return static_cast<int32_t>(FloorMod(shift(time).millis(), kMillisPerDay));
    });
  }
  return EachValue(to, [shift, precision = to.precision](EpochTime time) {
    return shift(time).Truncate(precision);
  });
}

std::optional<Conversion> BetweenTimes(const Type& from, const Type& to, const TimeZone& zone) {
  if (from.is_timestamp()) return FromTimestamp(from, to, zone);
  if (from.id == to.id) return Unchanged;
  if (!to.is_timestamp()) return std::nullopt;
  const Type wall_clock = Type::Timestamp(from.id == kDate ? 0 : 3);
  return Chain(
      EachValue(wall_clock, [unit = from.id == kDate ? kMillisPerDay : 1](
                                int32_t value) { return EpochTime::FromMillis(value * unit); }),
      FromTimestamp(wall_clock, to, zone));
}

Result<ArrayPtr> Assemble(const arrow::Array& like, const std::shared_ptr<arrow::DataType>& type,
                          arrow::BufferVector buffers, arrow::ArrayDataVector children) {
  ARROW_ASSIGN_OR_RAISE(const Selection valid, Selection{.length = like.length()}.WhereValid(like));
  buffers.insert(buffers.begin(), valid.bits);
  return arrow::MakeArray(
      arrow::ArrayData::Make(type, like.length(), std::move(buffers), std::move(children)));
}

Result<ArrayPtr> ConvertRows(const arrow::Array& rows, const std::vector<Conversion>& conversions,
                             const std::shared_ptr<arrow::DataType>& type) {
  ARROW_ASSIGN_OR_RAISE(const auto fields, static_cast<const arrow::StructArray&>(rows).Flatten());
  arrow::ArrayDataVector children;
  for (size_t i = 0; i < fields.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr child, conversions[i](fields[i]));
    if (!type->field(static_cast<int>(i))->nullable() && child->null_count() > 0) {
      return Error("the key of a map cannot be NULL");
    }
    children.push_back(child->data());
  }
  return Assemble(rows, type, {}, std::move(children));
}

/// Elements that lie behind a NULL are left out, as they could fail.
Result<ArrayPtr> ConvertLists(const arrow::Array& values,
                              const std::vector<Conversion>& conversions,
                              const std::shared_ptr<arrow::DataType>& type) {
  const auto& lists = static_cast<const arrow::ListArray&>(values);
  ARROW_ASSIGN_OR_RAISE(ArrayPtr elements, lists.Flatten());
  ARROW_ASSIGN_OR_RAISE(elements, type->id() == arrow::Type::MAP
                                      ? ConvertRows(*elements, conversions, type->field(0)->type())
                                      : conversions[0](elements));
  std::vector<int32_t> offsets = {0};
  for (int64_t row = 0; row < lists.length(); ++row) {
    offsets.push_back(offsets.back() + (lists.IsNull(row) ? 0 : lists.value_length(row)));
  }
  return Assemble(lists, type, {arrow::Buffer::FromVector(std::move(offsets))}, {elements->data()});
}

std::optional<Conversion> BetweenNested(const Type& from, const Type& to, ConversionRules rules) {
  if (from.id != to.id || from.fields.size() != to.fields.size()) return std::nullopt;
  rules.null_on_error = false;
  std::vector<Conversion> conversions;
  for (size_t i = 0; i < from.fields.size(); ++i) {
    std::optional<Conversion> field = FindConversion(from.fields[i].type, to.fields[i].type, rules);
    if (!field) return std::nullopt;
    conversions.push_back(std::move(*field));
  }
  if (to.id == kMultiset) conversions.emplace_back(Unchanged);
  return [conversions, type = ToArrow(to), convert = to.id == kRow ? ConvertRows : ConvertLists](
             const ArrayPtr& values) { return convert(*values, conversions, type); };
}

/// Finds the values that fail by halving the column.
Result<ArrayPtr> ConvertOrNull(const Conversion& conversion, const Type& to,
                               const ArrayPtr& values) {
  Result<ArrayPtr> result = conversion(values);
  if (result.ok() || !result.status().IsInvalid()) return result;
  const int64_t half = values->length() / 2;
  if (half == 0) return arrow::MakeArrayOfNull(ToArrow(to), values->length());
  ARROW_ASSIGN_OR_RAISE(ArrayPtr first, ConvertOrNull(conversion, to, values->Slice(0, half)));
  ARROW_ASSIGN_OR_RAISE(ArrayPtr second, ConvertOrNull(conversion, to, values->Slice(half)));
  return arrow::Concatenate({std::move(first), std::move(second)});
}

std::optional<Conversion> FindByTypes(const Type& from, const Type& to,
                                      const ConversionRules& rules) {
  const auto is_time = [](const Type& type) {
    return type.id >= kDate && type.id <= kTimestampLtz;
  };
  const auto is_pair = [&](TypeId a, TypeId b) {
    return (from.id == a && to.id == b) || (from.id == b && to.id == a);
  };
  if (from.id == kNull) {
    return [type = ToArrow(to)](const ArrayPtr& values) {
      return arrow::MakeArrayOfNull(type, values->length());
    };
  }
  if (from.WithNullable(to.nullable) == to && !rules.fit_length) return Unchanged;
  if (to.is_string() || to.is_binary()) return ToStringOrBytes(from, to, rules);
  if (to.is_nested()) return BetweenNested(from, to, rules);
  if (from.is_string() && (to.id == kBoolean || to.is_numeric() || is_time(to))) {
    return FromText(to, rules);
  }
  if (to.is_numeric() && (from.is_numeric() || from.id == kBoolean))
    return BetweenNumbers(from, to);
  if (to.id == kBoolean && from.is_numeric()) {
    return Chain(BetweenNumbers(from, Type::Of(kDouble)), Primitive(kBoolean));
  }
  if (is_time(from) && is_time(to)) return BetweenTimes(from, to, rules.zone);
  if (from.id == to.id || is_pair(kInt, kIntervalYearMonth) || is_pair(kBigInt, kIntervalDayTime)) {
    return Relabel(to);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Conversion> FindConversion(const Type& from, const Type& to,
                                         const ConversionRules& rules) {
  std::optional<Conversion> conversion = FindByTypes(from, to, rules);
  if (!conversion || !rules.null_on_error) return conversion;
  return [conversion = std::move(*conversion), to](const ArrayPtr& values) {
    return ConvertOrNull(conversion, to, values);
  };
}

}  // namespace inlet
