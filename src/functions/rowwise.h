// Turns a function of one row into a kernel. Its parameters and result say what is wanted:
//
//   parameter                                       result
//   bool, int8_t ... double, Int128, EpochTime,     the same
//     std::string_view, Cell: NULL gives NULL
//   std::optional of those: may be NULL             std::optional: may be NULL
//   Rest: this argument and all that follow         Result: may fail
//   std::string&, Cells&, Texts&: after the         std::span of Cell or of Texts' elements: an
//     arguments, empty space for the result           array, a map or a row
//
// Each batch runs a copy of the function, so a mutable lambda can keep a cache without a lock.
#pragma once

#include <arrow/array/array_base.h>
#include <arrow/type.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "functions/cell.h"
#include "functions/column_writer.h"
#include "functions/kernel.h"
#include "types/calendar.h"

namespace inlet {

using Rest = std::span<const Cell>;

namespace rowwise {

class ColumnReader {
 public:
  ColumnReader(const Operands& operands, size_t position)
      : array_(*operands.values[position]->data()), row_mask_(array_.length == 1 ? 0 : -1) {}

  Cell At(int64_t row) const { return {array_, row & row_mask_}; }
  const arrow::DataType& type() const { return *array_.type; }

 private:
  arrow::ArraySpan array_;
  int64_t row_mask_;
};

template <typename T>
struct Reader : ColumnReader {
  static constexpr bool kSkipsNull = true;
  using ColumnReader::ColumnReader;

  T Read(int64_t row) const {
    if constexpr (std::is_same_v<T, Cell>) {
      return At(row);
    } else {
      return At(row).template As<T>();
    }
  }
};

template <>
struct Reader<EpochTime> : Reader<int64_t> {
  using Reader<int64_t>::Reader;

  EpochTime Read(int64_t row) const {
    const int64_t ticks = Reader<int64_t>::Read(row);
    return in_nanos ? EpochTime::FromTicks(ticks, kNanosPerSecond)
                    : EpochTime::FromTicks(ticks, TicksPerSecond(0));
  }

  bool in_nanos = static_cast<const arrow::TimestampType&>(type()).unit() == arrow::TimeUnit::NANO;
};

template <typename T>
struct Reader<std::optional<T>> : Reader<T> {
  static constexpr bool kSkipsNull = false;
  using Reader<T>::Reader;

  std::optional<T> Read(int64_t row) const {
    if (this->At(row).is_null()) return std::nullopt;
    return Reader<T>::Read(row);
  }
};

template <>
struct Reader<Rest> {
  static constexpr bool kSkipsNull = false;
  Reader(const Operands& operands, size_t position) {
    for (; position < operands.values.size(); ++position) columns.emplace_back(operands, position);
  }

  Rest Read(int64_t row) {
    cells.clear();
    for (const ColumnReader& column : columns) cells.push_back(column.At(row));
    return cells;
  }

  std::vector<ColumnReader> columns;
  Cells cells;
};

template <typename Space>
struct Reader<Space&> {
  static constexpr bool kSkipsNull = false;
  Reader(const Operands& /*operands*/, size_t /*position*/) {}

  Space& Read(int64_t /*row*/) {
    space.clear();
    return space;
  }

  Space space;
};

/// Takes a result apart.
template <typename T>
struct Outcome {
  using Writer = ColumnWriter<T>;
  static constexpr bool kNullable = std::is_same_v<T, Cell>;
  static Status Write(T value, int64_t row, Writer& writer) { return writer.Put(row, value); }
};

template <typename T>
struct Outcome<std::optional<T>> : Outcome<T> {
  static constexpr bool kNullable = true;
  static Status Write(const std::optional<T>& value, int64_t row, Outcome<T>::Writer& writer) {
    return value ? writer.Put(row, *value) : writer.PutNull(row);
  }
};

template <typename T>
struct Outcome<Result<T>> : Outcome<T> {
  static Status Write(const Result<T>& value, int64_t row, Outcome<T>::Writer& writer) {
    return value.ok() ? Outcome<T>::Write(value.ValueUnsafe(), row, writer) : value.status();
  }
};

template <typename Signature>
struct Loop;

template <typename R, typename... Parameters>
struct Loop<std::function<R(Parameters...)>> {
  static constexpr bool kNullable = Outcome<R>::kNullable;

  template <typename Function>
  static Result<ArrayPtr> Run(const Function& function, const Operands& operands) {
    return Start(function, operands, std::index_sequence_for<Parameters...>());
  }

 private:
  template <typename Function, size_t... kPositions>
  static Result<ArrayPtr> Start(const Function& function, const Operands& operands,
                                std::index_sequence<kPositions...> /*positions*/) {
    Selection rows = operands.rows;
    for (const int position : {-1, (Reader<Parameters>::kSkipsNull ? int{kPositions} : -1)...}) {
      if (position < 0) continue;
      ARROW_ASSIGN_OR_RAISE(rows, rows.WhereValid(*operands.values[position]));
    }
    return Visit(function, rows, operands.result_type, Reader<Parameters>(operands, kPositions)...);
  }

  template <typename Function>
  static Result<ArrayPtr> Visit(Function function, const Selection& rows, const Type& type,
                                Reader<Parameters>... readers) {
    typename Outcome<R>::Writer writer;
    ARROW_RETURN_NOT_OK(writer.Start(rows, type));
    const bool all_rows = !rows.bits;
    for (int64_t row = 0, length = rows.length; row < length; ++row) {
      if (all_rows || writer.IsValid(row)) {
        ARROW_RETURN_NOT_OK(Outcome<R>::Write(function(readers.Read(row)...), row, writer));
      } else {
        ARROW_RETURN_NOT_OK(writer.PutNull(row));
      }
    }
    return writer.Finish();
  }
};

template <typename Function>
using LoopFor = Loop<decltype(std::function(std::declval<Function>()))>;

}  // namespace rowwise

template <typename Function>
Kernel Rowwise(Function function) {
  return [function = std::move(function)](const Operands& operands) {
    return rowwise::LoopFor<Function>::Run(function, operands);
  };
}

}  // namespace inlet
