#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "mysql/binlog/byte_reader.h"
#include "mysql/binlog/table_map.h"

namespace inlet::mysql {

/// A Cell is one column of a row in the binlog.
struct Cell {
  enum class State : uint8_t { kValue, kNull, kNotLogged };

  State state = State::kNotLogged;
  /// Without the length before them.
  std::string_view bytes;
};

using RowImage = std::vector<Cell>;

/// A RowsEvent cuts the changes of one event into cells.
class RowsEvent {
 public:
  enum class Operation { kInsert, kUpdate, kDelete };

  /// The event's bytes and the layouts must outlive it.
  static Result<RowsEvent> Parse(const Event& event, std::span<const CellLayout> layouts);

  Operation operation() const { return operation_; }
  /// Returns false if the session had `foreign_key_checks` off, so that nothing cascaded.
  bool checks_foreign_keys() const { return checks_foreign_keys_; }
  bool done() const { return reader_.empty(); }
  /// Reads the next change. Only an update has a `second` row, which is the new one.
  Status Next(RowImage& first, RowImage& second);

 private:
  RowsEvent(ByteReader reader, std::span<const CellLayout> layouts)
      : reader_(reader), layouts_(layouts) {}
  void ReadImage(std::string_view logged, RowImage& image);

  ByteReader reader_;
  std::span<const CellLayout> layouts_;
  Operation operation_ = Operation::kInsert;
  bool checks_foreign_keys_ = true;
  /// Which columns each row has.
  std::string_view first_logged_;
  std::string_view second_logged_;
};

}  // namespace inlet::mysql
