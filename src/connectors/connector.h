#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "catalog/catalog_manager.h"
#include "connectors/scan_condition.h"
#include "runtime/api/lookup.h"
#include "runtime/api/sink.h"
#include "runtime/api/source.h"
#include "storage/storage.h"
#include "types/time_zone.h"

namespace inlet {

/// A table context is a table as one statement uses it.
struct TableContext {
  /// The statement's OPTIONS hints have been applied to it.
  ResolvedTable table;
  Properties settings;
  /// This is `table.local-time-zone`.
  TimeZone zone;
  std::shared_ptr<Storage> storage;
  /// In batch mode a table that would be a stream ends with what it holds when the job starts.
  bool batch_mode = false;
};

/// A metadata key is a value that a METADATA column can ask for, such as a record's offset.
struct MetadataKey {
  std::string key;
  Type type;
  bool writable = false;
};

/// A source key says which row a change replaces or deletes.
struct SourceKey {
  /// The key is empty if the table declares none.
  std::vector<std::string> columns;
  /// The key is unique only among the rows that agree in these columns, as in one partition.
  std::vector<std::string> scope;
  /// This STRING metadata names the scope, even in a delete that lacks the scope's columns.
  std::string scope_metadata;
  /// A delete has these columns beside the key, and no update changes them.
  std::vector<std::string> carried;
  /// Flink keeps no state to find this source's old rows, so a script's TTL is not meant for it.
  bool outlives_ttl = false;
};

/// A source's info is what the planner must know before it can say which columns it needs.
struct SourceInfo : SourceTraits {
  /// If an option turns each change of a changelog into an insert, messages give it so.
  std::string append_option;
  /// This says whether the source follows added columns; see SupportsSchemaEvolution.
  bool follows_added_columns = false;
  /// Without this, the key is the PRIMARY KEY.
  std::optional<SourceKey> key;
  /// This marks a changelog that a query which cannot take it may ask for `only_inserts`.
  bool offers_inserts = false;
};

/// A partition filter takes one row for each partition, with a column for each partition key in its
/// declared type. It returns a boolean array: true where the partition may hold rows of the query.
using PartitionFilter = std::function<Result<ArrayPtr>(const BatchPtr& partitions)>;

/// A scan request says what a query needs from a table. The source's batches have `columns`, then
/// `metadata` in the connector's own types, then the row kind if it is a changelog.
struct ScanRequest {
  /// These are the physical columns that the query uses, in the table's order. There may be none.
  /// With SourceTraits::reads_parts_of_rows, a ROW has only the fields that are used.
  Fields columns;
  std::vector<std::string> metadata;
  /// The filter may be empty, and a source may ignore it, since rows are filtered again afterwards.
  PartitionFilter partition_filter;
  ScanCondition condition;
  /// This says whether a column that is added to the table would reach a sink.
  bool takes_added_columns = false;
  /// This asks a source that `offers_inserts` for its new rows alone, without the row kind.
  bool only_inserts = false;
  /// These say whether the result would be wrong if the source left out a delete, or gave an update
  /// as an insert. A source of inserts stops at such a change.
  bool needs_deletes = false;
  bool needs_updates = false;
};

/// A lookup request says what a lookup join needs from a table.
struct LookupRequest {
  ScanRequest scan;
  /// The join finds rows by these physical columns, which are among those of the scan.
  Fields keys;
};

/// A write request says what a statement gives a table. The sink's batches have `columns`, then
/// `metadata` in the connector's own types, then the row kind if `changelog`.
struct WriteRequest {
  /// These are all physical columns, static partition keys included, in the table's order and
  /// types. A Hive table's TIMESTAMP(9) keeps the query's lower precision, whose range is wider.
  Fields columns;
  std::vector<std::string> metadata;
  bool changelog = false;
  /// These say whether the input ends, and whether `execution.runtime-mode` is batch.
  bool bounded = false;
  bool batch_mode = false;
  bool overwrite = false;
  /// This says that the source's added columns reach this sink. The stored table may then have more
  /// columns than the request, which gets them once the job has read its checkpoint.
  bool takes_added_columns = false;
  /// These are the values of the PARTITION clause, as text.
  std::map<std::string, std::string> static_partition;
};

/// A sink key names the columns by which a sink finds the row that a change replaces or deletes.
struct SinkKey {
  /// The key is empty if only the stored table knows it.
  std::vector<std::string> columns;
  /// A delete must carry these too, such as the partition in a table without a global index.
  std::vector<std::string> scope;
};

/// A connector implements one value of the `connector` option. Its calls check the table's options,
/// and touch no server and no file. What a connector cannot do is refused by name.
class Connector {
 public:
  virtual ~Connector() = default;

  virtual std::string name() const = 0;
  /// These return one line about the connector, and all its options, for docs/reference.md.
  virtual std::string summary() const = 0;
  virtual OptionList options() const = 0;

  virtual Result<std::vector<MetadataKey>> ListMetadata(const TableContext& context) const;
  /// Returns what a source of this table would be like. The planner calls it once for each table
  /// that a statement reads, before MakeSource, so warnings about options belong here. The default
  /// returns the traits of a source of no columns.
  virtual Result<SourceInfo> DescribeSource(const TableContext& context) const;
  virtual Result<std::shared_ptr<const Source>> MakeSource(const TableContext& context,
                                                           const ScanRequest& request) const;
  /// Plans the table's side of a join FOR SYSTEM_TIME AS OF a processing time. The planner calls
  /// it instead of DescribeSource and MakeSource.
  virtual Result<Lookup> MakeLookup(const TableContext& context,
                                    const LookupRequest& request) const;
  virtual Result<std::shared_ptr<const Sink>> MakeSink(const TableContext& context,
                                                       const WriteRequest& request) const;
  /// Returns the key of a sink that ignores the old row of an update. The planner then gives it a
  /// delete where no new row with that key follows, and lets a delete hold NULL outside the key.
  virtual Result<std::optional<SinkKey>> FindSinkKey(const TableContext&) const {
    return std::nullopt;
  }
  /// Returns whether its sink adds a WriteRequest's nullable columns to a stored table that lacks
  /// them.
  virtual bool adds_columns() const { return false; }

 protected:
  /// Fails at a key of the table that is neither one of options() nor of CommonTableOptions().
  Status CheckOptionKeys(const TableContext& context) const;
};

class ConnectorRegistry {
 public:
  void Add(std::unique_ptr<Connector> connector);
  /// Returns the one that the table names in `connector`, or in the older `connector.type`.
  Result<const Connector*> Find(const ResolvedTable& table) const;
  const std::vector<std::unique_ptr<Connector>>& all() const { return connectors_; }

 private:
  std::vector<std::unique_ptr<Connector>> connectors_;
};

/// Returns the options that any connector takes, such as `connector` and `scan.watermark.*`.
const OptionList& CommonTableOptions();
extern const Option<Duration> kScanIdleTimeout;
extern const Option<std::string> kEmitStrategy;
extern const Option<std::string> kAlignmentGroup;
extern const Option<Duration> kAlignmentDrift;
/// This option is also a setting of the session.
extern const Option<bool> kSchemaEvolution;

/// Returns the columns that are neither computed nor metadata.
Fields PhysicalColumns(const TableDefinition& table);

}  // namespace inlet
