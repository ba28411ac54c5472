// These read and write a table's `.hoodie/hoodie.properties`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "hudi/timeline/instant.h"
#include "hudi/timeline/properties.h"
#include "storage/storage.h"

namespace inlet::hudi {

enum class TableType { kCopyOnWrite, kMergeOnRead };

/// Returns `COPY_ON_WRITE` or `MERGE_ON_READ`.
std::string_view TableTypeName(TableType type);

/// A text or a list is empty where the file does not say.
struct TableConfig {
  std::string name;
  std::string database;
  TableType type = TableType::kCopyOnWrite;
  int version = 6;
  std::vector<std::string> key_fields;
  std::vector<std::string> partition_fields;
  /// This is the precombine field. From version 9 it may be a comma list.
  std::string ordering_field;
  /// These are Java's full class names. From version 8 the generator is derived from its type.
  std::string payload_class;
  std::string key_generator;
  /// From version 8 this is `EVENT_TIME_ORDERING`, `COMMIT_TIME_ORDERING` or `CUSTOM`.
  std::string merge_mode;
  /// These are unset if an old writer did not record them.
  std::optional<bool> hive_style;
  std::optional<bool> url_encode;
  bool has_meta_columns = true;
  bool drops_partition_columns = false;
  /// Whether instants are in UTC rather than in the writer's zone.
  bool utc_timeline = false;
  /// The schema is Avro's JSON, without meta columns. ReadTableSchema gives the current one.
  std::string create_schema;
  /// These are all entries of the file. CreateTable writes them along with the fields above.
  JavaProperties properties;
};

/// A Table is the location and the configuration of a Hudi table. Its storage must outlive it.
struct Table {
  Storage* storage = nullptr;
  std::string uri;
  TableConfig config;

  /// Returns `<uri>/.hoodie/<name>`.
  std::string MetaUri(std::string_view name) const;
  /// Returns a partition's folder ("" is the table's own), or a file in it.
  std::string PartitionUri(std::string_view partition) const;
  std::string FileUri(std::string_view partition, std::string_view name) const;
  std::string TimelineUri() const;
  std::string InstantUri(const Instant& instant) const;
  std::string ArchiveUri() const;
  /// Returns whether the table has the layout of version 8: completion times, Avro commits, and
  /// logs named after their own instant.
  bool has_layout_2() const { return config.version >= 8; }
  /// Returns the action of an ordinary write: a deltacommit in merge-on-read, else a commit.
  Action write_action() const {
    return config.type == TableType::kMergeOnRead ? Action::kDeltaCommit : Action::kCommit;
  }
  /// Returns the zone of new instants.
  TimeZone zone() const { return config.utc_timeline ? TimeZone() : TimeZone::Host(); }

  /// Deletes the checksum that Hadoop keeps beside a local file, which would fail the reading of
  /// other content under that name.
  Status DeleteChecksum(const std::string& file_uri) const;
  /// Deletes a file and its checksum.
  Status DeleteFile(const std::string& file_uri) const;
};

/// Opens the table, or returns nothing if there is none. Falls back on the backup of an interrupted
/// update. Refuses by name what cannot be read: a version outside 3 to 9, a bootstrapped table,
/// base files other than Parquet.
Result<std::optional<Table>> FindTable(Storage* storage, const std::string& uri);
/// OpenTable is like FindTable, but a missing table is an error.
Result<Table> OpenTable(Storage* storage, const std::string& uri);

/// Creates a table of version 3 or 6, unless there is one. Gives whichever is there afterwards.
Result<Table> CreateTable(Storage* storage, const std::string& uri, const TableConfig& config);

/// Sets entries; an empty value removes one. A crash at any step leaves a readable table, and the
/// next call repairs it, even with no changes. Only the table's one writer may call it.
Status UpdateProperties(const JavaProperties& changes, Table* table);

/// Refuses, by the name of the feature, a table that a write would damage. Changes nothing.
Status CheckWritable(const Table& table);

}  // namespace inlet::hudi
