#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "types/type.h"

namespace inlet {

struct TableName {
  std::string database;
  std::string table;

  std::string ToString() const { return database + "." + table; }
  auto operator<=>(const TableName&) const = default;
};

struct Column {
  enum class Kind { kPhysical, kComputed, kMetadata };

  std::string name;
  Type type;
  Kind kind = Kind::kPhysical;
  /// Computed: the expression, as SQL.
  std::string expression;
  /// Metadata: the key, and whether INSERT leaves the column out.
  std::string metadata_key;
  bool is_virtual = false;
  std::string comment;

  bool operator==(const Column&) const = default;
};

struct WatermarkSpec {
  std::string column;
  /// As SQL.
  std::string expression;
  Type type;

  bool operator==(const WatermarkSpec&) const = default;
};

/// Where and how a Hive table, or one of its partitions, keeps its files.
struct HiveStorage {
  /// A normalised URI. Empty in a table to create means the catalog's default.
  std::string location;
  /// Java class names, as the metastore has them.
  std::string serde;
  std::string input_format;
  std::string output_format;
  std::map<std::string, std::string> serde_parameters;
  int bucket_count = 0;

  bool operator==(const HiveStorage&) const = default;
};

/// A table or a view, as a catalog keeps it.
struct TableDefinition {
  /// A Hive table's partition keys come last.
  std::vector<Column> columns;
  std::optional<WatermarkSpec> watermark;
  std::vector<std::string> primary_key;
  std::string primary_key_name;
  std::vector<std::string> partition_keys;
  /// WITH or TBLPROPERTIES. A Hive table has `connector` = `hive`.
  Properties options;
  std::string comment;

  /// Set for Hive tables only.
  std::optional<HiveStorage> hive;
  /// Whether DROP leaves a Hive table's files.
  bool is_external = false;

  /// Set for views only: the query as SQL, whose names are looked up in the view's own database.
  std::optional<std::string> view_query;
};

struct Partition {
  /// One for each partition key, not escaped.
  std::vector<std::string> values;
  /// In a partition to add, empty fields mean the table's, and the usual path under it.
  HiveStorage storage;
};

}  // namespace inlet
