#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "connectors/mysql/rows/converter.h"

namespace inlet::mysql {

using RowNumbers = std::vector<int64_t>;

/// A RowOrigin holds what a row has besides its columns.
struct RowOrigin {
  /// Outlives the row.
  const TableId* table = nullptr;
  RowKind kind = RowKind::kInsert;
  /// 0 in the snapshot.
  uint32_t seconds = 0;
  /// Also if that changed the key, and so is a delete and an insert.
  bool is_from_update = false;
};

/// Rows of a capture's columns.
struct Changes {
  BatchPtr data;
  std::vector<RowOrigin> origins;
};

/// Keeps the changes whose flag is not set.
Status RemoveChanges(const std::vector<bool>& is_removed, Changes& changes);

/// Returns the changes with their metadata and row kind, as the source emits them.
Result<BatchPtr> AssembleRows(const Capture& capture, const Changes& changes);

/// A RowBuilder collects the rows of one capture, from any of its tables. One thread.
class RowBuilder {
 public:
  /// A Mapping says how the capture's columns come from one table's. A column that the table lacks
  /// has neither.
  struct Mapping {
    std::vector<std::optional<size_t>> indexes;
    std::vector<std::optional<Converter>> converters;
  };

  /// `server_zone` counts if the capture names none. Both must outlive it.
  RowBuilder(const Capture& capture, const ZoneOffsets& server_zone, CodeTables code_tables);

  /// Returns the mapping for a table, which is valid for as long as this builder.
  Result<Mapping> Map(const TableId& table, const Definition& definition);

  /// `value_of(n)` gives a pointer to the value of the capture's nth column, or null for NULL. It
  /// is not asked for a column that the table lacks. After an error the builder is only destroyed.
  template <typename ValueOf>
  Status Append(Mapping& mapping, RowOrigin origin, const ValueOf& value_of) {
    for (size_t n = 0; n < columns_.size(); ++n) {
      std::optional<Converter>& converter = mapping.converters[n];
      const Value* value = converter ? value_of(n) : nullptr;
      if (value == nullptr) {
        columns_[n].AppendNull();
      } else if (!converter->Append(*value, columns_[n])) [[unlikely]] {
        return converter->Refusal(*value, *origin.table, columns_[n].type());
      }
    }
    origins_.push_back(origin);
    return Status::OK();
  }

  int64_t size() const { return std::ssize(origins_); }
  /// Hands over the rows and starts again.
  Result<Changes> Finish();

 private:
  const Capture* capture_;
  const ZoneOffsets* server_zone_;
  TextDecoders decoders_;
  std::vector<ColumnBuffer> columns_;
  std::vector<RowOrigin> origins_;
};

}  // namespace inlet::mysql
