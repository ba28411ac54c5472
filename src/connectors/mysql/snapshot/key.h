#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mysql/binlog/value.h"
#include "mysql/client/connection.h"

namespace inlet::mysql {

/// A Key holds the values of a row's key columns, as AppendKeyPart joins them. Equal bytes are the
/// same row.
using Key = std::string;

/// A KeyRange is the keys above `after`, up to and with `last`. An end that is missing is open.
struct KeyRange {
  std::optional<Key> after;
  std::optional<Key> last;
};

void AppendKeyPart(const Value& value, Kind kind, Key& key);

/// A KeyOrder is the order of a table's rows by some of its columns, as the server has it.
class KeyOrder {
 public:
  explicit KeyOrder(std::vector<Column> columns);

  const std::vector<Column>& columns() const { return columns_; }
  /// Returns whether the bytes can be a key of these columns.
  bool IsWellFormed(const Key& key) const { return SplitParts(key).size() == columns_.size(); }

  /// Returns what a query selects to get a key, and the key from those columns of its row.
  std::vector<std::string> Expressions() const;
  bool ReadPart(size_t part, std::string_view text, Key& key) const;
  /// Returns the ` WHERE ... ORDER BY ...` that selects the range.
  std::string Clauses(const KeyRange& range) const;

  /// For each key, how many of the bounds are below it. Only the server knows how a collation
  /// orders text, so it is asked unless all the columns are whole numbers or times.
  Result<std::vector<size_t>> CountBelow(Connection& connection, std::span<const Key> keys,
                                         std::span<const Key> bounds) const;

 private:
  std::vector<std::string_view> SplitParts(std::string_view key) const;
  std::string Comparison(const Key& key, bool is_above) const;
  std::string Tuple(const Key& key) const;

  std::vector<Column> columns_;
  std::vector<Kind> kinds_;
};

}  // namespace inlet::mysql
