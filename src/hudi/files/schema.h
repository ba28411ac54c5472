// Hudi stores a table's schema as Avro's JSON, and puts meta columns in front of the data.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "formats/avro/avro_schema.h"
#include "types/batch.h"
#include "types/type.h"

namespace inlet::hudi {

inline constexpr std::string_view kCommitTimeColumn = "_hoodie_commit_time";
inline constexpr std::string_view kCommitSeqnoColumn = "_hoodie_commit_seqno";
inline constexpr std::string_view kRecordKeyColumn = "_hoodie_record_key";
inline constexpr std::string_view kPartitionPathColumn = "_hoodie_partition_path";
inline constexpr std::string_view kFileNameColumn = "_hoodie_file_name";
/// Only changelog mode has this column, which holds `I`, `-U`, `U` or `D`.
inline constexpr std::string_view kOperationColumn = "_hoodie_operation";

/// Returns whether the name is one of the six above.
bool IsMetaColumn(std::string_view name);
/// Returns the five or six meta columns in their stored order. All are nullable strings.
Fields MetaFields(bool with_operation);

/// A TableSchema holds a table's Avro schema, which decides how values are written. It is
/// immutable, cheap to copy and thread-safe.
class TableSchema {
 public:
  /// A default schema holds nothing, and may only be assigned to.
  TableSchema() = default;

  /// Returns the schema that Flink's Hudi gives a new table. A type or name that Avro cannot hold
  /// is refused. Give key columns as NOT NULL where Flink would.
  static Result<TableSchema> Derive(const Fields& declared, std::string_view table_name);
  /// Parses the schema of a commit, hoodie.properties or a file, with or without the meta columns.
  static Result<TableSchema> Parse(std::string_view avro_json);

  /// Returns the schema with which to write rows of `declared` to a table that has this one.
  /// Columns match by name and keep their stored order and Avro types. New nullable columns, nested
  /// ones too, go last. A type that holds every stored value widens its column. Any other changed
  /// type, a missing column or a new NOT NULL column is refused by name.
  Result<TableSchema> Evolve(const Fields& declared) const;
  /// Fails if a declared column is stored with a type that cannot be read as the declared one.
  /// Columns that either side lacks are fine.
  Status CheckReadable(const Fields& declared) const;
  /// Returns this schema with or without `_hoodie_operation`.
  TableSchema WithOperation(bool with_operation) const;

  /// Returns the data columns, as the Avro schema gives them: a declared TINYINT is INT here, a
  /// VARCHAR(9) STRING, a MULTISET a MAP, and a timestamp's precision is 3 or 6, as it is stored.
  const Fields& fields() const;
  /// Returns the meta columns, then the data columns: what a file holds.
  const Fields& stored_fields() const;
  /// Returns what the writers of base and log files need in a batch: the stored columns but for the
  /// partition path and the file name, which are the same throughout a file.
  const Fields& row_fields() const;
  bool has_operation() const;

  /// Returns the schema without meta columns, for commits and hoodie.properties.
  const std::string& avro_json() const;
  /// Returns the schema with meta columns, for footers and log blocks.
  const std::string& stored_avro_json() const;
  const std::shared_ptr<const AvroSchema>& stored_avro() const;

  /// Turns rows of the declared columns, as given to Derive or Evolve, into rows of fields().
  /// Columns match by name, and others, such as the row kind, are dropped. Copies only the columns
  /// whose form differs. A column that the Avro schema requires keeps its NULLs, as deletes have
  /// them.
  Result<BatchPtr> Adapt(const arrow::RecordBatch& declared_rows) const;

 private:
  struct Parts;
  static Result<TableSchema> Make(const std::string& avro_json, bool with_operation);

  std::shared_ptr<const Parts> parts_;
};

/// A RowStamp is what a commit puts on the rows that it writes.
struct RowStamp {
  std::string instant;
  /// Sequence numbers are `<instant>_<task>_<counter>`, counted from `first_sequence`.
  int task = 0;
  int64_t first_sequence = 0;
  /// These are the rows' load tags, or empty. A load tag says which load of a source wrote a row,
  /// so that a later load can delete what it did not write again. One that is not 0 ends the
  /// sequence number, as `_t<hexadecimal>`.
  std::vector<uint64_t> tags = {};
};

/// Returns the load tag in a row's sequence number, or 0.
uint64_t TagOfRow(std::string_view sequence_number);

/// Turns rows of schema.fields() into rows of schema.row_fields(). `keys` are strings. `kinds` are
/// int8 RowKinds, used only if the schema has the operation column; null means inserts.
Result<BatchPtr> StampRows(const TableSchema& schema, const RowStamp& stamp, const ArrayPtr& keys,
                           const arrow::RecordBatch& rows, const ArrayPtr& kinds = nullptr);

}  // namespace inlet::hudi
