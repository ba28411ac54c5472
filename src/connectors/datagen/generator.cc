#include "connectors/datagen/generator.h"

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "base/text.h"
#include "types/calendar.h"
#include "types/number_text.h"
#include "types/value_text.h"

namespace inlet::datagen {
namespace {

const Option<std::string> kKind({
    .name = "fields.#.kind",
    .default_value = "random",
    .choices = {"random", "sequence"},
    .help = "Whether column # is random or counts. The first sequence to end ends the table.",
});
const Option<int64_t> kStart({.name = "fields.#.start", .help = "A sequence's first number."});
const Option<int64_t> kEnd({.name = "fields.#.end", .help = "A sequence's last number."});
const Option<double> kMin({
    .name = "fields.#.min",
    .help = "The lowest random number. By default an integer type's lowest, and otherwise 0.",
});
const Option<double> kMax({
    .name = "fields.#.max",
    .help = "The highest random number. By default the type's highest.",
});
const Option<Duration> kMaxPast({
    .name = "fields.#.max-past",
    .default_value = "0 s",
    .help = "How far before now a timestamp may be.",
});
const Option<int64_t> kLength({
    .name = "fields.#.length",
    .help = "Of text and bytes (by default the type's, or 100) and of collections (3).",
});
const Option<bool> kVariableLength({
    .name = "fields.#.var-len",
    .default_value = "false",
    .help = "Whether text and bytes have a random length, from 1 to 'length'.",
});
const Option<double> kNullRate({
    .name = "fields.#.null-rate",
    .default_value = "0",
    .help = "The share of random values that are NULL.",
});

// A column or a part of one, whose options are under its path: `tags.element`.
struct Place {
  std::string path;
  const Type& type;
  const Properties& options;
  std::deque<OptionSpec>& known;

  Place Child(std::string_view name, const Type& child) const {
    return {fmt::format("{}.{}", path, name), child, options, known};
  }

  OptionSpec Named(OptionSpec option) const {
    option.name.replace(option.name.find('#'), 1, path);
    return option;
  }

  // T may differ from the declaration's, as a minimum has the column's type.
  template <typename T>
  Result<T> Get(const OptionSpec& option, std::optional<T> fallback = std::nullopt) const {
    const Option<T> named(known.emplace_back(Named(option)));
    if (fallback && options.FindEntry(named) == nullptr) return *fallback;
    return options.Get(named);
  }

  Status Refuse(const OptionSpec& option, std::string_view problem) const {
    const OptionSpec named = Named(option);
    return ErrorAt(options.SpanOf(named), "option '{}' {}", named.name, problem);
  }
};

Result<Generator> MakeRandom(const Place& place);

// A type of fixed width, from a function of the draw and the row in it.
template <typename T>
Generator Fixed(const Type& type, std::function<T(const Draw&, int64_t)> value) {
  return {.generate = [arrow_type = ToArrow(type), value = std::move(value)](
                          const Draw& draw, int64_t count) -> Result<ArrayPtr> {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr buffer, arrow::AllocateBuffer(count * sizeof(T)));
    T* values = buffer->template mutable_data_as<T>();
    for (int64_t row = 0; row < count; ++row) values[row] = value(draw, row);
    return arrow::MakeArray(arrow::ArrayData::Make(arrow_type, count, {nullptr, buffer}, 0));
  }};
}

// Any number, date or time, from a function that gives whole numbers.
Generator Whole(const Type& type, std::function<int64_t(const Draw&, int64_t)> value) {
  if (type.id == TypeId::kFloat) return Fixed<float>(type, std::move(value));
  if (type.id == TypeId::kDouble) return Fixed<double>(type, std::move(value));
  switch (ToArrow(type)->byte_width()) {
    case 1:
      return Fixed<int8_t>(type, std::move(value));
    case 2:
      return Fixed<int16_t>(type, std::move(value));
    case 4:
      return Fixed<int32_t>(type, std::move(value));
    case 8:
      return Fixed<int64_t>(type, std::move(value));
    default:
      return Fixed<Int128>(type,
                           [value, unit = PowerOfTen(type.scale)](const Draw& draw, int64_t row) {
                             return value(draw, row) * unit;
                           });
  }
}

// Text or bytes, from a function that fills an empty string.
Generator Bytes(const Type& type, int64_t length,
                std::function<void(const Draw&, int64_t, std::string&)> fill) {
  return {.generate = [arrow_type = ToArrow(type), fill = std::move(fill)](
                          const Draw& draw, int64_t count) -> Result<ArrayPtr> {
            ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(arrow_type));
            std::string value;
            for (int64_t row = 0; row < count; ++row) {
              value.clear();
              fill(draw, row, value);
              ARROW_RETURN_NOT_OK(static_cast<arrow::BinaryBuilder&>(*builder).Append(value));
            }
            return builder->Finish();
          },
          .value_bytes = static_cast<double>(length) + 4};
}

int64_t Between(int64_t low, int64_t high, const Draw& draw) {
  return std::uniform_int_distribution(low, high)(draw.random);
}

// The whole numbers that a type holds.
std::pair<int64_t, int64_t> RangeOf(const Type& type) {
  constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();
  if (type.id == TypeId::kIntervalYearMonth) return {-120'000, 120'000};
  if (type.id == TypeId::kDecimal) {
    const auto high = static_cast<int64_t>(
        std::min<Int128>(PowerOfTen(type.precision - type.scale) - 1, kHighest));
    return {-high, high};
  }
  const int64_t high = type.is_integer() ? kHighest >> (64 - ToArrow(type)->bit_width()) : kHighest;
  return {-high - 1, high};
}

Result<int64_t> GetInRange(const Place& place, const OptionSpec& option, int64_t low, int64_t high,
                           std::optional<int64_t> fallback = std::nullopt) {
  ARROW_ASSIGN_OR_RAISE(const int64_t value, place.Get<int64_t>(option, fallback));
  if (value >= low && value <= high) return value;
  return place.Refuse(option, fmt::format("must be from {} to {}", low, high));
}

Result<Generator> RandomInteger(const Place& place) {
  const auto [lowest, highest] = RangeOf(place.type);
  const int64_t default_min = place.type.id == TypeId::kIntervalYearMonth ? 0 : lowest;
  ARROW_ASSIGN_OR_RAISE(const int64_t min, GetInRange(place, kMin, lowest, highest, default_min));
  ARROW_ASSIGN_OR_RAISE(const int64_t max, GetInRange(place, kMax, min, highest, highest));
  return Whole(place.type, [=](const Draw& draw, int64_t) { return Between(min, max, draw); });
}

template <typename T>
Result<Generator> RandomFloat(const Place& place) {
  constexpr double kHighest = std::numeric_limits<T>::max();
  ARROW_ASSIGN_OR_RAISE(const double min, place.Get<double>(kMin, 0));
  ARROW_ASSIGN_OR_RAISE(const double max, place.Get<double>(kMax, kHighest));
  if (!(std::abs(min) <= kHighest)) return place.Refuse(kMin, "does not fit the column's type");
  if (!(std::abs(max) <= kHighest)) return place.Refuse(kMax, "does not fit the column's type");
  if (min > max) return place.Refuse(kMax, fmt::format("is below the minimum, {}", min));
  return Fixed<T>(place.type, [=](const Draw& draw, int64_t) {
    return static_cast<T>(std::lerp(min, max, std::generate_canonical<double, 53>(draw.random)));
  });
}

// As in Flink, a bound beyond the type's is the type's.
Result<Int128> GetDecimalBound(const Place& place, const OptionSpec& option, std::string fallback) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, place.Get<std::string>(option, fallback));
  const ParsedDecimal bound = ParseDecimal(Trim(text), place.type.precision, place.type.scale);
  if (!bound.is_number) return place.Refuse(option, "is not a number");
  const Int128 highest = PowerOfTen(place.type.precision) - 1;
  return bound.unscaled.value_or(Trim(text).starts_with('-') ? -highest : highest);
}

Result<Generator> RandomDecimal(const Place& place) {
  using Unsigned = unsigned __int128;
  ARROW_ASSIGN_OR_RAISE(const Int128 min, GetDecimalBound(place, kMin, "0"));
  ARROW_ASSIGN_OR_RAISE(const Int128 max, GetDecimalBound(place, kMax, "1e39"));
  if (min > max) return place.Refuse(kMax, "is below the minimum");
  return Fixed<Int128>(place.type, [=](const Draw& draw, int64_t) {
    const Unsigned bits = Unsigned{draw.random()} << 64 | draw.random();
    return static_cast<Int128>(min + bits % (static_cast<Unsigned>(max) - min + 1));
  });
}

Generator RandomBoolean() {
  return {.generate = [](const Draw& draw, int64_t count) -> Result<ArrayPtr> {
    arrow::BooleanBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Reserve(count));
    for (int64_t row = 0; row < count; ++row) builder.UnsafeAppend(draw.random() % 2 == 0);
    return builder.Finish();
  }};
}

Result<Generator> RandomBytes(const Place& place) {
  const Type& type = place.type;
  const bool fixed = type.id == TypeId::kChar || type.id == TypeId::kBinary;
  ARROW_ASSIGN_OR_RAISE(const int64_t length,
                        GetInRange(place, kLength, fixed ? type.precision : 1, type.precision,
                                   type.precision == Type::kMaxLength ? 100 : type.precision));
  ARROW_ASSIGN_OR_RAISE(const bool varies, place.Get<bool>(kVariableLength));
  if (varies && fixed) return place.Refuse(kVariableLength, "needs a type of varying length");
  return Bytes(type, length,
               [=, hex = type.is_string()](const Draw& draw, int64_t, std::string& value) {
                 value.resize(varies ? Between(1, length, draw) : length);
                 uint64_t bits = 0;
                 for (size_t index = 0; index < value.size(); ++index, bits >>= 8) {
                   if (index % 8 == 0) bits = draw.random();
                   value[index] = hex ? "0123456789abcdef"[bits % 16] : static_cast<char>(bits);
                 }
               });
}

// As in Flink, a DATE or TIME is on the host's clock, and a TIMESTAMP in UTC.
Result<Generator> CurrentTime(const Place& place) {
  const Type& type = place.type;
  if (!type.is_timestamp()) {
    return Whole(type, [type, zone = TimeZone::Host()](const Draw& draw, int64_t) {
      auto time = EpochTime::FromMillis(draw.now_millis).Truncate(type.precision);
      time = time.PlusSeconds(zone.OffsetAtInstant(time.seconds));
      return type.id == TypeId::kDate ? time.days() : FloorMod(time.millis(), kMillisPerDay);
    });
  }
  ARROW_ASSIGN_OR_RAISE(const Duration past, place.Get<Duration>(kMaxPast));
  if (past > std::chrono::years(300)) return place.Refuse(kMaxPast, "is over 300 years");
  return Whole(type, [past, precision = type.precision](const Draw& draw, int64_t) {
    const int64_t millis = draw.now_millis - Between(0, past.count(), draw);
    return EpochTime::FromMillis(millis).Truncate(precision).millis() *
           (TicksPerSecond(precision) / 1'000);
  });
}

Result<Generator> RandomRow(const Place& place) {
  std::vector<Generator> fields;
  double bytes = 1;
  for (const Field& field : place.type.fields) {
    ARROW_ASSIGN_OR_RAISE(fields.emplace_back(), MakeRandom(place.Child(field.name, field.type)));
    bytes += fields.back().value_bytes;
  }
  return Generator{.generate = [fields, type = ToArrow(place.type)](
                                   const Draw& draw, int64_t count) -> Result<ArrayPtr> {
                     arrow::ArrayVector children;
                     for (const Generator& field : fields) {
                       ARROW_ASSIGN_OR_RAISE(children.emplace_back(), field.generate(draw, count));
                     }
                     return std::make_shared<arrow::StructArray>(type, count, children);
                   },
                   .value_bytes = bytes};
}

// Groups `length` items for each row. A map leaves out the entries whose key is NULL or repeated.
Result<ArrayPtr> Collect(const Type& type, const arrow::ArrayVector& parts, int64_t count,
                         int64_t length) {
  const bool is_map = type.id != TypeId::kArray;
  const Type& key_type = type.fields.front().type;
  arrow::Int32Builder offsets;
  arrow::Int64Builder kept;
  std::unordered_set<std::string> keys;
  ARROW_RETURN_NOT_OK(offsets.Append(0));
  for (int64_t row = 0; row < count; ++row, keys.clear()) {
    for (int64_t item = row * length; item < (row + 1) * length; ++item) {
      if (is_map &&
          (parts[0]->IsNull(item) ||
           !keys.insert(ValueText(*parts[0], item, key_type, {.hex_bytes = true})).second)) {
        continue;
      }
      ARROW_RETURN_NOT_OK(kept.Append(item));
    }
    ARROW_RETURN_NOT_OK(offsets.Append(static_cast<int32_t>(kept.length())));
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr bounds, offsets.Finish());
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr picks, kept.Finish());
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr first, arrow::compute::Take(*parts[0], *picks));
  if (!is_map) return arrow::ListArray::FromArrays(ToArrow(type), *bounds, *first);
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr second, arrow::compute::Take(*parts[1], *picks));
  return arrow::MapArray::FromArrays(ToArrow(type), bounds, first, second);
}

Result<Generator> RandomCollection(const Place& place) {
  const Type& type = place.type;
  ARROW_ASSIGN_OR_RAISE(const int64_t length, GetInRange(place, kLength, 0, Type::kMaxLength, 3));
  std::vector<Generator> parts(1);
  ARROW_ASSIGN_OR_RAISE(parts[0],
                        MakeRandom(place.Child(type.id == TypeId::kMap ? "key" : "element",
                                               type.fields.front().type)));
  if (type.id == TypeId::kMap) {
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(),
                          MakeRandom(place.Child("value", type.fields.back().type)));
  } else if (type.id == TypeId::kMultiset) {
    parts.push_back(Whole(Type::Of(TypeId::kInt),
                          [](const Draw& draw, int64_t) { return Between(0, 10, draw); }));
  }
  double bytes = 4;
  for (const Generator& part : parts) bytes += part.value_bytes * static_cast<double>(length);
  return Generator{.generate = [=](const Draw& draw, int64_t count) -> Result<ArrayPtr> {
                     arrow::ArrayVector items;
                     for (const Generator& part : parts) {
                       ARROW_ASSIGN_OR_RAISE(items.emplace_back(),
                                             part.generate(draw, count * length));
                     }
                     return Collect(type, items, count, length);
                   },
                   .value_bytes = bytes};
}

Result<Generator> RandomValues(const Place& place) {
  const Type& type = place.type;
  if (type.id == TypeId::kNull) return Error("datagen cannot make '{}' of type NULL", place.path);
  if (type.id == TypeId::kBoolean) return RandomBoolean();
  if (type.id == TypeId::kFloat) return RandomFloat<float>(place);
  if (type.id == TypeId::kDouble) return RandomFloat<double>(place);
  if (type.id == TypeId::kDecimal) return RandomDecimal(place);
  if (type.is_string() || type.is_binary()) return RandomBytes(place);
  if (type.id == TypeId::kDate || type.id == TypeId::kTime || type.is_timestamp()) {
    return CurrentTime(place);
  }
  if (type.id == TypeId::kRow) return RandomRow(place);
  return type.is_nested() ? RandomCollection(place) : RandomInteger(place);
}

Result<Generator> MakeRandom(const Place& place) {
  ARROW_ASSIGN_OR_RAISE(Generator generator, RandomValues(place));
  ARROW_ASSIGN_OR_RAISE(const double rate, place.Get<double>(kNullRate));
  if (!(rate >= 0 && rate <= 1)) return place.Refuse(kNullRate, "must be from 0 to 1");
  if (rate == 0) return generator;
  generator.generate = [rate, generate = generator.generate](const Draw& draw,
                                                             int64_t count) -> Result<ArrayPtr> {
    arrow::Int64Builder builder;
    std::bernoulli_distribution is_null(rate);
    for (int64_t row = 0; row < count; ++row) {
      ARROW_RETURN_NOT_OK(is_null(draw.random) ? builder.AppendNull() : builder.Append(row));
    }
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr picks, builder.Finish());
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr values, generate(draw, count));
    return arrow::compute::Take(*values, *picks);
  };
  return generator;
}

Result<Generator> MakeSequence(const Place& place) {
  const Type& type = place.type;
  if (!type.is_numeric() && !type.is_string() && !type.is_binary()) {
    return place.Refuse(kKind, "cannot be 'sequence' for type " + type.ToString());
  }
  const auto [lowest, highest] = RangeOf(type);
  ARROW_ASSIGN_OR_RAISE(const int64_t start, GetInRange(place, kStart, lowest, highest));
  ARROW_ASSIGN_OR_RAISE(const int64_t end, GetInRange(place, kEnd, start, highest));
  const auto number = [start](const Draw& draw, int64_t row) {
    return start + draw.first_row + row;
  };
  Generator generator =
      type.is_numeric()
          ? Whole(type, number)
          : Bytes(type, 20,
                  [=, text = type.is_string()](const Draw& draw, int64_t row, std::string& value) {
                    if (text) return AppendInteger(number(draw, row), &value);
                    for (int shift = 56; shift >= 0; shift -= 8) {
                      value.push_back(static_cast<char>(number(draw, row) >> shift));
                    }
                  });
  generator.length = static_cast<int64_t>(
      std::min<Int128>(Int128{end} - start + 1, std::numeric_limits<int64_t>::max()));
  return generator;
}

}  // namespace

OptionList FieldOptions() {
  return {&kKind, &kStart, &kEnd, &kMin, &kMax, &kMaxPast, &kLength, &kVariableLength, &kNullRate};
}

Result<Generator> MakeGenerator(const Field& column, const Properties& options,
                                std::deque<OptionSpec>& known) {
  const Place place{column.name, column.type, options, known};
  ARROW_ASSIGN_OR_RAISE(const std::string kind, place.Get<std::string>(kKind));
  return kind == "sequence" ? MakeSequence(place) : MakeRandom(place);
}

}  // namespace inlet::datagen
