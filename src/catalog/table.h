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
  /// A computed column has this expression, as SQL.
  std::string expression;
  /// A metadata column has this key. INSERT leaves it out if it is virtual.
  std::string metadata_key;
  bool is_virtual = false;
  std::string comment;

  bool operator==(const Column&) const = default;
};

struct WatermarkSpec {
  std::string column;
  /// The expression is SQL.
  std::string expression;
  Type type;

  bool operator==(const WatermarkSpec&) const = default;
};

/// A HiveStorage says where and how a Hive table, or one of its partitions, keeps its files.
struct HiveStorage {
  /// The location is a normalised URI. In a table to create, "" means the catalog's default.
  std::string location;
  /// These are Java class names, as the metastore has them.
  std::string serde;
  std::string input_format;
  std::string output_format;
  std::map<std::string, std::string> serde_parameters;
  int bucket_count = 0;

  bool operator==(const HiveStorage&) const = default;
};

/// A TableDefinition is a table or a view, as a catalog keeps it.
struct TableDefinition {
  /// A Hive table's partition keys come last.
  std::vector<Column> columns;
  std::optional<WatermarkSpec> watermark;
  std::vector<std::string> primary_key;
  std::string primary_key_name;
  std::vector<std::string> partition_keys;
  /// The options come from WITH or TBLPROPERTIES. A Hive table has `connector` = `hive`.
  Properties options;
  std::string comment;

  /// Only a Hive table has this.
  std::optional<HiveStorage> hive;
  /// Whether DROP leaves a Hive table's files.
  bool is_external = false;

  /// Only a view has this: its query as SQL, whose names are looked up in the view's own database.
  std::optional<std::string> view_query;
};

struct Partition {
  /// There is one value for each partition key, not escaped.
  std::vector<std::string> values;
  /// In a partition to add, empty fields mean the table's, and the usual path under it.
  HiveStorage storage;
};

}  // namespace inlet
