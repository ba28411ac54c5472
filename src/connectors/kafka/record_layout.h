#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/connector.h"
#include "connectors/kafka/table_options.h"
#include "formats/format.h"

namespace inlet::kafka {

/// A RecordPart is a record's key or its value.
struct RecordPart {
  /// Null for the key of a table that has none.
  std::shared_ptr<const Format> format;
  /// What the keys of the format's options start with.
  std::string option_prefix;
  /// The columns stored here, as the format names them and as the table does.
  Fields fields;
  std::vector<std::string> column_names;

  /// Returns the field that holds a column of the table, or null.
  const Field* Find(const std::string& column_name) const;
};

/// A RecordLayout says how a table's columns are spread over a record.
struct RecordLayout {
  RecordPart key;
  RecordPart value;
  /// This says whether a record replaces the row with its key, and one without a value deletes it.
  bool upserts = false;

  /// `options` are from CheckTableOptions.
  static Result<RecordLayout> Make(const TableDefinition& table, const Properties& options,
                                   Flavor flavor);

  bool is_changelog() const { return upserts || value.format->is_changelog(); }
};

}  // namespace inlet::kafka
