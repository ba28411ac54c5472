#include "connectors/datagen/generator.h"

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "connectors/datagen/nested_values.h"
#include "types/calendar.h"
#include "types/number_text.h"
#include "types/time_zone.h"

namespace inlet::datagen {
namespace {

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

Result<Generator> RandomInteger(const FieldPath& field_path) {
  const auto [lowest, highest] = RangeOf(field_path.type);
  const int64_t default_min = field_path.type.id == TypeId::kIntervalYearMonth ? 0 : lowest;
  ARROW_ASSIGN_OR_RAISE(const int64_t min,
                        GetInRange(field_path, kMin, lowest, highest, default_min));
  ARROW_ASSIGN_OR_RAISE(const int64_t max, GetInRange(field_path, kMax, min, highest, highest));
  return RandomBetween(field_path.type, min, max);
}

template <typename T>
Result<Generator> RandomFloat(const FieldPath& field_path) {
  constexpr double kHighest = std::numeric_limits<T>::max();
  ARROW_ASSIGN_OR_RAISE(const double min, field_path.Get<double>(kMin, 0));
  ARROW_ASSIGN_OR_RAISE(const double max, field_path.Get<double>(kMax, kHighest));
  if (!(std::abs(min) <= kHighest))
    return field_path.Refuse(kMin, "does not fit the column's type");
  if (!(std::abs(max) <= kHighest))
    return field_path.Refuse(kMax, "does not fit the column's type");
  if (min > max) return field_path.Refuse(kMax, fmt::format("is below the minimum, {}", min));
  return Fixed<T>(field_path.type, [=](const Draw& draw, int64_t) {
    return static_cast<T>(std::lerp(min, max, std::generate_canonical<double, 53>(draw.random)));
  });
}

// As in Flink, a bound beyond the type's is the type's.
Result<Int128> GetDecimalBound(const FieldPath& field_path, const OptionSpec& option,
                               std::string fallback) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, field_path.Get<std::string>(option, fallback));
  const ParsedDecimal bound =
      ParseDecimal(Trim(text), field_path.type.precision, field_path.type.scale);
  if (!bound.is_number) return field_path.Refuse(option, "is not a number");
  const Int128 highest = PowerOfTen(field_path.type.precision) - 1;
  return bound.unscaled.value_or(Trim(text).starts_with('-') ? -highest : highest);
}

Result<Generator> RandomDecimal(const FieldPath& field_path) {
  using Unsigned = unsigned __int128;
  ARROW_ASSIGN_OR_RAISE(const Int128 min, GetDecimalBound(field_path, kMin, "0"));
  ARROW_ASSIGN_OR_RAISE(const Int128 max, GetDecimalBound(field_path, kMax, "1e39"));
  if (min > max) return field_path.Refuse(kMax, "is below the minimum");
  return Fixed<Int128>(field_path.type, [=](const Draw& draw, int64_t) {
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

Result<Generator> RandomBytes(const FieldPath& field_path) {
  const Type& type = field_path.type;
  const bool fixed = type.id == TypeId::kChar || type.id == TypeId::kBinary;
  ARROW_ASSIGN_OR_RAISE(const int64_t length,
                        GetInRange(field_path, kLength, fixed ? type.precision : 1, type.precision,
                                   type.precision == Type::kMaxLength ? 100 : type.precision));
  ARROW_ASSIGN_OR_RAISE(const bool varies, field_path.Get<bool>(kVariableLength));
  if (varies && fixed) return field_path.Refuse(kVariableLength, "needs a type of varying length");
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
Result<Generator> CurrentTime(const FieldPath& field_path) {
  const Type& type = field_path.type;
  if (!type.is_timestamp()) {
    return Whole(type, [type, zone = TimeZone::Host()](const Draw& draw, int64_t) {
      auto time = EpochTime::FromMillis(draw.now_millis).Truncate(type.precision);
      time = time.PlusSeconds(zone.OffsetAtInstant(time.seconds));
      return type.id == TypeId::kDate ? time.days() : FloorMod(time.millis(), kMillisPerDay);
    });
  }
  ARROW_ASSIGN_OR_RAISE(const Duration past, field_path.Get<Duration>(kMaxPast));
  if (past > std::chrono::years(300)) return field_path.Refuse(kMaxPast, "is over 300 years");
  return Whole(type, [past, precision = type.precision](const Draw& draw, int64_t) {
    const int64_t millis = draw.now_millis - Between(0, past.count(), draw);
    return EpochTime::FromMillis(millis).Truncate(precision).millis() *
           (TicksPerSecond(precision) / 1'000);
  });
}

Result<Generator> RandomValues(const FieldPath& field_path) {
  const Type& type = field_path.type;
  if (type.id == TypeId::kNull)
    return Error("datagen cannot make '{}' of type NULL", field_path.path);
  if (type.id == TypeId::kBoolean) return RandomBoolean();
  if (type.id == TypeId::kFloat) return RandomFloat<float>(field_path);
  if (type.id == TypeId::kDouble) return RandomFloat<double>(field_path);
  if (type.id == TypeId::kDecimal) return RandomDecimal(field_path);
  if (type.is_string() || type.is_binary()) return RandomBytes(field_path);
  if (type.id == TypeId::kDate || type.id == TypeId::kTime || type.is_timestamp()) {
    return CurrentTime(field_path);
  }
  if (type.id == TypeId::kRow) return RandomRow(field_path);
  return type.is_nested() ? RandomCollection(field_path) : RandomInteger(field_path);
}

Result<Generator> MakeSequence(const FieldPath& field_path) {
  const Type& type = field_path.type;
  if (!type.is_numeric() && !type.is_string() && !type.is_binary()) {
    return field_path.Refuse(kKind, "cannot be 'sequence' for type " + type.ToString());
  }
  const auto [lowest, highest] = RangeOf(type);
  ARROW_ASSIGN_OR_RAISE(const int64_t start, GetInRange(field_path, kStart, lowest, highest));
  ARROW_ASSIGN_OR_RAISE(const int64_t end, GetInRange(field_path, kEnd, start, highest));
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

Generator RandomBetween(const Type& type, int64_t min, int64_t max) {
  return Whole(type, [=](const Draw& draw, int64_t) { return Between(min, max, draw); });
}

Result<Generator> MakeRandom(const FieldPath& field_path) {
  ARROW_ASSIGN_OR_RAISE(Generator generator, RandomValues(field_path));
  ARROW_ASSIGN_OR_RAISE(const double rate, field_path.Get<double>(kNullRate));
  if (!(rate >= 0 && rate <= 1)) return field_path.Refuse(kNullRate, "must be from 0 to 1");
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

Result<Generator> MakeGenerator(const Field& column, const Properties& options,
                                std::deque<OptionSpec>& known) {
  const FieldPath field_path{column.name, column.type, options, known};
  ARROW_ASSIGN_OR_RAISE(const std::string kind, field_path.Get<std::string>(kKind));
  return kind == "sequence" ? MakeSequence(field_path) : MakeRandom(field_path);
}

}  // namespace inlet::datagen
