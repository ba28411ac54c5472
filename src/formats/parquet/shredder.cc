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
  /// Whether the entries are the array's values, all of them and in order.
  bool is_dense = false;
};

using parquet::schema::Node;

const Node& ChildNode(const Node& group, int index) {
  return *static_cast<const parquet::schema::GroupNode&>(group).field(index);
}

bool HasNull(const arrow::Array& array, const Levels& levels) {
  return array.null_count() > 0 && std::ranges::any_of(levels.indexes, [&](int32_t index) {
           return index != Levels::kAbsent && array.IsNull(index);
         });
}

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

int64_t StoredTicksPerSecond(const parquet::ColumnDescriptor& leaf) {
  using Unit = parquet::LogicalType::TimeUnit;
  const auto unit =
      static_cast<const parquet::TimestampLogicalType&>(*leaf.logical_type()).time_unit();
  return unit == Unit::MILLIS ? 1'000 : unit == Unit::MICROS ? 1'000'000 : kNanosPerSecond;
}

// In bytes of two's complement.
int ShortestWidth(Int128 value) {
  int width = 1;
  for (; value != static_cast<int8_t>(value); value >>= 8) ++width;
  return width;
}

class Shredder {
 public:
  Shredder(const ParquetOptions& options, parquet::RowGroupWriter* row_group)
      : options_(options), row_group_(row_group) {}

  Status Shred(const arrow::Array& array, const Type& type, const Node& node, Levels levels) {
    if (node.is_optional()) {
      EnterOptional(array, &levels);
    } else if (HasNull(array, levels)) {
      return Error("'{}' is NULL, which the file's schema does not allow", node.name());
    }
    if (!type.is_nested()) return WriteLeaf(array, type, levels);
    if (type.id != TypeId::kRow) levels = EnterRepeated(array, levels);
    const Node& parent = type.id == TypeId::kRow ? node : ChildNode(node, 0);
    // In a two-level list the repeated node is the element itself.
    if (type.id == TypeId::kArray && parent.name() == "array") {
      return Shred(ChildArray(array, 0), ChildType(type, 0), parent, std::move(levels));
    }
    const bool is_map = array.type_id() == arrow::Type::MAP;
    for (int i = 0; i < (is_map ? 2 : array.num_fields()); ++i) {
      ARROW_RETURN_NOT_OK(
          Shred(ChildArray(array, i), ChildType(type, i), ChildNode(parent, i), levels));
    }
    return Status::OK();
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
      case arrow::Type::DICTIONARY:
        return WriteDictionary(array, levels);
      default:
        return WriteBytes(array, levels);
    }
  }

 private:
  const parquet::ColumnDescriptor& leaf() const { return *row_group_->column(next_leaf_)->descr(); }

  template <typename Physical>
  Status WriteValues(const Levels& levels, const Physical::c_type* values) {
    static_cast<parquet::TypedColumnWriter<Physical>*>(row_group_->column(next_leaf_++))
        ->WriteBatch(std::ssize(levels.indexes), levels.definitions.data(),
                     levels.depth > 0 ? levels.repetitions.data() : nullptr, values);
    return Status::OK();
  }

  template <typename Physical, typename Convert>
  Status Write(const Levels& levels, const Convert& convert) {
    const auto values =
        std::make_unique_for_overwrite<typename Physical::c_type[]>(levels.indexes.size());
    size_t count = 0;
    for (const int32_t index : levels.indexes) {
      if (index != Levels::kAbsent) values[count++] = convert(index);
    }
    return WriteValues<Physical>(levels, values.get());
  }

  template <typename Physical, typename Source = Physical::c_type>
  Status WriteNumbers(const arrow::Array& array, const Levels& levels) {
    const auto* values = array.data()->GetValues<Source>(1);
    if constexpr (std::is_same_v<Source, typename Physical::c_type>) {
      if (levels.is_dense) return WriteValues<Physical>(levels, values);
    }
    return Write<Physical>(levels, [values](int32_t index) { return values[index]; });
  }

  Status WriteDecimals(const arrow::Array& array, const Levels& levels) {
    using Bytes = std::array<uint8_t, sizeof(Int128)>;
    std::vector<Bytes> big_endian;
    big_endian.reserve(levels.indexes.size());
    const auto last_bytes = [&](int32_t index, int width) {
      Bytes& bytes = big_endian.emplace_back(ValueAt<Bytes>(array, index));
      std::ranges::reverse(bytes);
      return &bytes[bytes.size() - width];
    };
    if (leaf().physical_type() == parquet::Type::BYTE_ARRAY) {
      return Write<parquet::ByteArrayType>(levels, [&](int32_t index) {
        const int width = ShortestWidth(ValueAt<Int128>(array, index));
        return parquet::ByteArray(width, last_bytes(index, width));
      });
    }
    const int width = leaf().type_length();
    return Write<parquet::FLBAType>(levels, [&](int32_t index) {
      return parquet::FixedLenByteArray(last_bytes(index, width));
    });
  }

  Status WriteBytes(const arrow::Array& array, const Levels& levels) {
    if (leaf().physical_type() == parquet::Type::BYTE_ARRAY) {
      return Write<parquet::ByteArrayType>(
          levels, [&](int32_t index) { return parquet::ByteArray(BytesAt(array, index)); });
    }
    for (const int32_t index : levels.indexes) {
      if (index != Levels::kAbsent && std::ssize(BytesAt(array, index)) != leaf().type_length()) {
        return Error("a value of {} bytes does not fit the file's fixed size of {}",
                     BytesAt(array, index).size(), leaf().type_length());
      }
    }
    return Write<parquet::FLBAType>(levels, [&](int32_t index) {
      return parquet::FixedLenByteArray(parquet::ByteArray(BytesAt(array, index)).ptr);
    });
  }

  // The indexes go out as they are, and no value is hashed.
  Status WriteDictionary(const arrow::Array& array, const Levels& levels) {
    parquet::ArrowWriteContext context(arrow::default_memory_pool(),
                                       parquet::default_arrow_writer_properties().get());
    return row_group_->column(next_leaf_++)
        ->WriteArrow(levels.definitions.data(), nullptr, array.length(), array, &context,
                     /*leaf_field_nullable=*/true);
  }

  Status WriteTimestamps(const arrow::Array& array, const Type& type, const Levels& levels) {
    if (leaf().physical_type() == parquet::Type::INT96) {
      return Write<parquet::Int96Type>(levels, [&](int32_t index) {
        const EpochTime time = TimestampAt(array, index, type);
        return ToInt96(time.PlusSeconds(-options_.zone.OffsetAtLocal(time.seconds)));
      });
    }
    const int64_t ticks_per_second = StoredTicksPerSecond(leaf());
    if (ticks_per_second == TicksPerSecond(type.precision)) {
      return WriteNumbers<parquet::Int64Type>(array, levels);
    }
    if (ticks_per_second == 1'000 && type.precision <= 6) {
      const auto* micros = array.data()->GetValues<int64_t>(1);
      return Write<parquet::Int64Type>(levels,
                                       [&](int32_t i) { return FloorDiv(micros[i], 1'000); });
    }
    bool fits = true;
    ARROW_RETURN_NOT_OK(Write<parquet::Int64Type>(levels, [&](int32_t index) {
      int64_t ticks = 0;
      fits &= TimestampAt(array, index, type).ToTicks(ticks_per_second, &ticks);
      return ticks;
    }));
    if (fits) return Status::OK();
    return Error(
        "nanoseconds hold the years 1677 to 2262 only; set 'timestamp.time.unit' to micros");
  }

  const ParquetOptions& options_;
  parquet::RowGroupWriter* row_group_;
  int next_leaf_ = 0;
};

}  // namespace

Status ShredRows(const arrow::RecordBatch& batch, const Fields& fields,
                 const parquet::schema::GroupNode& schema, const ParquetOptions& options,
                 parquet::RowGroupWriter* row_group) {
  const auto rows = static_cast<size_t>(batch.num_rows());
  Levels levels{.indexes = std::vector<int32_t>(rows),
                .definitions = std::vector<int16_t>(rows),
                .repetitions = std::vector<int16_t>(rows)};
  std::iota(levels.indexes.begin(), levels.indexes.end(), 0);
  const Levels dense{
      .indexes = levels.indexes, .definitions = std::vector<int16_t>(rows, 1), .is_dense = true};
  Shredder shredder(options, row_group);
  for (int i = 0; i < std::ssize(fields); ++i) {
    const arrow::Array& column = *batch.columns()[i];
    const Type& type = fields[i].type;
    const Status status = !type.is_nested() && column.null_count() == 0
                              ? shredder.WriteLeaf(column, type, dense)
                              : shredder.Shred(column, type, *schema.field(i), levels);
    if (!status.ok()) return WithContext(status, fmt::format("column '{}'", fields[i].name));
  }
  return Status::OK();
}

}  // namespace inlet
