#include "formats/parquet/shredder.h"

#include <arrow/api.h>
#include <parquet/column_writer.h>

#include <array>
#include <numeric>

#include "formats/rows/row_encoder.h"
#include "types/number_text.h"

namespace inlet {
namespace {

/// One entry for each value that a node has, and for each place where it has none.
struct Levels {
  static constexpr int32_t kAbsent = -1;

  void Add(int32_t index, int definition, int repetition) {
    indexes.push_back(index);
    definitions.push_back(static_cast<int16_t>(definition));
    repetitions.push_back(static_cast<int16_t>(repetition));
  }

  /// Into the node's array.
  std::vector<int32_t> indexes;
  std::vector<int16_t> definitions;
  std::vector<int16_t> repetitions;
  /// How many lists the node is in.
  int depth = 0;
};

void EnterOptional(const arrow::Array& array, Levels* levels) {
  const bool has_nulls = array.null_count() > 0;
  for (size_t i = 0; i < levels->indexes.size(); ++i) {
    int32_t& index = levels->indexes[i];
    if (has_nulls && index != Levels::kAbsent && array.IsNull(index)) index = Levels::kAbsent;
    levels->definitions[i] += index != Levels::kAbsent ? 1 : 0;
  }
}

Levels EnterRepeated(const arrow::Array& lists, const Levels& outer) {
  Levels inner{.depth = outer.depth + 1};
  for (size_t i = 0; i < outer.indexes.size(); ++i) {
    int repetition = outer.repetitions[i];
    if (outer.indexes[i] == Levels::kAbsent || ElementsAt(lists, outer.indexes[i]).empty()) {
      inner.Add(Levels::kAbsent, outer.definitions[i], repetition);
      continue;
    }
    for (const int32_t element : ElementsAt(lists, outer.indexes[i])) {
      inner.Add(element, outer.definitions[i] + 1, repetition);
      repetition = inner.depth;
    }
  }
  return inner;
}

parquet::Int96 ToInt96(EpochTime instant) {
  const auto nanos =
      static_cast<uint64_t>(instant.second_of_day() * kNanosPerSecond + instant.nanos);
  return {{static_cast<uint32_t>(nanos), static_cast<uint32_t>(nanos >> 32),
           static_cast<uint32_t>(instant.days() + parquet::kJulianToUnixEpochDays)}};
}

class Shredder {
 public:
  Shredder(const ParquetOptions& options, parquet::RowGroupWriter* row_group)
      : options_(options), row_group_(row_group) {}

  Status Shred(const arrow::Array& array, const Type& type, Levels levels, bool optional = true) {
    if (optional) EnterOptional(array, &levels);
    if (!type.is_nested()) return WriteLeaf(array, type, levels);
    if (type.id != TypeId::kRow) levels = EnterRepeated(array, levels);
    const bool is_map = array.type_id() == arrow::Type::MAP;
    for (int i = 0; i < (is_map ? 2 : array.num_fields()); ++i) {
      ARROW_RETURN_NOT_OK(
          Shred(ChildArray(array, i), ChildType(type, i), levels, !is_map || i > 0));
    }
    return Status::OK();
  }

 private:
  template <typename Physical, typename Convert>
  Status Write(const Levels& levels, const Convert& convert) {
    const auto values =
        std::make_unique_for_overwrite<typename Physical::c_type[]>(levels.indexes.size());
    size_t count = 0;
    for (const int32_t index : levels.indexes) {
      if (index != Levels::kAbsent) values[count++] = convert(index);
    }
    static_cast<parquet::TypedColumnWriter<Physical>*>(row_group_->column(next_leaf_++))
        ->WriteBatch(std::ssize(levels.indexes), levels.definitions.data(),
                     levels.depth > 0 ? levels.repetitions.data() : nullptr, values.get());
    return Status::OK();
  }

  template <typename Physical, typename Source = Physical::c_type>
  Status WriteNumbers(const arrow::Array& array, const Levels& levels) {
    const auto* values = array.data()->GetValues<Source>(1);
    return Write<Physical>(levels, [values](int32_t index) { return values[index]; });
  }

  Status WriteDecimals(const arrow::Array& array, const Levels& levels) {
    using Bytes = std::array<uint8_t, sizeof(Int128)>;
    const int width = row_group_->column(next_leaf_)->descr()->type_length();
    std::vector<Bytes> big_endian;
    big_endian.reserve(levels.indexes.size());
    return Write<parquet::FLBAType>(levels, [&](int32_t index) {
      Bytes& bytes = big_endian.emplace_back(ValueAt<Bytes>(array, index));
      std::ranges::reverse(bytes);
      return parquet::FixedLenByteArray(&bytes[bytes.size() - width]);
    });
  }

  Status WriteTimestamps(const arrow::Array& array, const Type& type, const Levels& levels) {
    if (!options_.int64_ticks_per_second) {
      return Write<parquet::Int96Type>(levels, [&](int32_t index) {
        const EpochTime time = TimestampAt(array, index, type);
        return ToInt96(time.PlusSeconds(-options_.zone.OffsetAtLocal(time.seconds)));
      });
    }
    bool fits = true;
    ARROW_RETURN_NOT_OK(Write<parquet::Int64Type>(levels, [&](int32_t index) {
      int64_t ticks = 0;
      fits &= TimestampAt(array, index, type).ToTicks(*options_.int64_ticks_per_second, &ticks);
      return ticks;
    }));
    if (fits) return Status::OK();
    return Error(
        "nanoseconds hold the years 1677 to 2262 only; set 'timestamp.time.unit' to micros");
  }

  Status WriteLeaf(const arrow::Array& array, const Type& type, const Levels& levels) {
    switch (array.type_id()) {
      case arrow::Type::BOOL:
        return Write<parquet::BooleanType>(levels, [&](int32_t i) { return BooleanAt(array, i); });
      case arrow::Type::INT8:
        return WriteNumbers<parquet::Int32Type, int8_t>(array, levels);
      case arrow::Type::INT16:
        return WriteNumbers<parquet::Int32Type, int16_t>(array, levels);
      case arrow::Type::INT32:
      case arrow::Type::DATE32:
      case arrow::Type::TIME32:
        return WriteNumbers<parquet::Int32Type>(array, levels);
      case arrow::Type::INT64:
        return WriteNumbers<parquet::Int64Type>(array, levels);
      case arrow::Type::FLOAT:
        return WriteNumbers<parquet::FloatType>(array, levels);
      case arrow::Type::DOUBLE:
        return WriteNumbers<parquet::DoubleType>(array, levels);
      case arrow::Type::DECIMAL128:
        return WriteDecimals(array, levels);
      case arrow::Type::TIMESTAMP:
        return WriteTimestamps(array, type, levels);
      default:
        return Write<parquet::ByteArrayType>(
            levels, [&](int32_t i) { return parquet::ByteArray(BytesAt(array, i)); });
    }
  }

  const ParquetOptions& options_;
  parquet::RowGroupWriter* row_group_;
  int next_leaf_ = 0;
};

}  // namespace

Status ShredRows(const arrow::RecordBatch& batch, const Fields& fields,
                 const ParquetOptions& options, parquet::RowGroupWriter* row_group) {
  const auto rows = static_cast<size_t>(batch.num_rows());
  Levels levels{.indexes = std::vector<int32_t>(rows),
                .definitions = std::vector<int16_t>(rows),
                .repetitions = std::vector<int16_t>(rows)};
  std::iota(levels.indexes.begin(), levels.indexes.end(), 0);
  Shredder shredder(options, row_group);
  for (size_t i = 0; i < fields.size(); ++i) {
    const Status status = shredder.Shred(*batch.columns()[i], fields[i].type, levels);
    if (!status.ok()) return WithContext(status, fmt::format("column '{}'", fields[i].name));
  }
  return Status::OK();
}

}  // namespace inlet
