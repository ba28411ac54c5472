// How the rows that follow in the binlog are laid out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mysql/binlog/event.h"
#include "mysql/schema/charsets.h"
#include "mysql/schema/definition.h"

namespace inlet::mysql {

/// A CellLayout says how one column's values are stored.
struct CellLayout {
  Kind kind = Kind::kUnknown;
  /// A value has `width` bytes, or else a length of `prefix` bytes and then that many.
  uint8_t width = 0;
  uint8_t prefix = 0;
  /// As in Column.
  uint8_t precision = 0;
  uint8_t scale = 0;
  /// The size of a CHAR or BINARY, which is logged without its padding.
  uint16_t padded_size = 0;
  /// A time in the form from before MySQL 5.6.4.
  bool is_old_time = false;
  bool nullable = true;
};

class TableMap {
 public:
  /// Only the name, which costs less and works whatever types the table has.
  static Result<TableId> ReadName(const Event& event);
  static Result<TableMap> Parse(const Event& event, bool is_mariadb);

  const std::vector<CellLayout>& cells() const { return cells_; }
  /// Returns whether it holds a whole definition, as with `binlog_row_metadata` = FULL.
  bool has_names() const { return !names_.empty(); }
  /// REQUIRES: has_names().
  Result<Definition> ToDefinition(const Collations& collations, TextDecoders& decoders) const;
  /// Returns the definition with all that this says of its columns. Nothing if the two disagree.
  std::optional<Definition> Refine(Definition definition, const Collations& collations) const;

 private:
  void ReadOptionalField(uint8_t field, std::string_view bytes, bool is_mariadb);
  void Describe(size_t index, const Collations& collations, Column& column) const;

  std::vector<CellLayout> cells_;
  // By column, as far as the server logs them.
  std::vector<std::optional<bool>> is_unsigned_;
  std::vector<int64_t> collations_;
  std::vector<std::string> names_;
  std::vector<std::vector<std::string>> labels_;
  std::vector<int> key_parts_;
};

/// Returns the bytes that so many digits take on one side of a DECIMAL's point.
size_t DecimalBytes(int digits);

}  // namespace inlet::mysql
