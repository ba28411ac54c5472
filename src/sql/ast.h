// This is the syntax tree of statements. What they hold is in query.h and expression.h.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/options.h"
#include "sql/expression.h"
#include "sql/query.h"

namespace inlet::sql {

enum class Dialect { kDefault, kHive };

/// A StoredExpr is a tree with the text to store it as: default dialect, variables filled in, no
/// comments.
struct StoredExpr {
  ExprPtr tree;
  std::string sql;
};

struct StoredQuery {
  QueryPtr tree;
  std::string sql;
};

/// A PartitionValue is one entry of `PARTITION (dt = '2026-03-01', hr)`.
struct PartitionValue {
  Identifier key;
  /// The value is a literal, or null for a dynamic key.
  ExprPtr value;
};
using PartitionSpec = std::vector<PartitionValue>;

// Queries, jobs and settings.

struct QueryStatement {
  QueryPtr query;
};

struct Insert {
  Name table;
  /// The options come from `/*+ OPTIONS(...) */`.
  Properties options;
  bool overwrite = false;
  PartitionSpec partition;
  /// Empty without a column list.
  std::vector<Identifier> columns;
  QueryPtr query;
  Span span;
  /// The fingerprint identifies the column list and the query; see TokenStream::FingerprintFrom.
  std::string fingerprint = {};
};

/// `EXECUTE STATEMENT SET BEGIN ... END`, or `BEGIN STATEMENT SET; ... END`. Never empty.
struct StatementSet {
  std::vector<Insert> inserts;
};

struct Statement;

struct Explain {
  /// Such as CHANGELOG_MODE.
  std::vector<std::string> details;
  /// The statement is a QueryStatement, an Insert or a StatementSet.
  std::shared_ptr<const Statement> statement;
};

/// An empty key lists the settings.
struct Set {
  std::string key;
  std::string value;
  Span key_span;
  Span value_span;
};

/// An empty key resets all.
struct Reset {
  std::string key;
  Span key_span;
};

struct ShowJobs {};

struct StopJob {
  std::string id;
  bool with_savepoint = false;
  bool with_drain = false;
};

/// ADD JAR, or REMOVE JAR.
struct Jar {
  std::string path;
  bool remove = false;
};

/// The shell's own words. EXIT is QUIT.
struct ShellCommand {
  enum class Kind { kHelp, kQuit, kClear };

  Kind kind = Kind::kHelp;
};

// Catalogs, databases and modules.

struct CreateCatalog {
  Identifier name;
  bool if_not_exists = false;
  std::string comment;
  Properties options;
};

struct CreateDatabase {
  Name name;
  bool if_not_exists = false;
  std::string comment;
  std::string location;
  Properties options;
};

struct AlterDatabase {
  Name name;
  Properties options;
  std::optional<std::string> location;
};

enum class ObjectKind { kCatalog, kDatabase, kTable, kView };

struct Drop {
  ObjectKind kind = ObjectKind::kTable;
  Name name;
  bool temporary = false;
  bool if_exists = false;
  bool cascade = false;
};

/// USE CATALOG, or USE.
struct Use {
  ObjectKind kind = ObjectKind::kDatabase;
  Name name;
};

struct ModuleStatement {
  enum class Kind { kLoad, kUnload, kUse };

  Kind kind = Kind::kLoad;
  std::vector<Identifier> names;
  Properties options;
};

// Tables and views.

struct ColumnDefinition {
  Identifier name;
  /// Exactly one of these two is set.
  std::optional<Type> type;
  std::optional<StoredExpr> expression;
  /// A METADATA column has a key: the one after FROM, else the column's name.
  std::optional<std::string> metadata_key;
  bool is_virtual = false;
  std::string comment;
  /// Only ALTER TABLE can say FIRST or AFTER.
  bool first = false;
  std::optional<Identifier> after;
};

struct WatermarkDefinition {
  Identifier column;
  StoredExpr expression;
};

struct PrimaryKey {
  std::string name;
  std::vector<Identifier> columns;
  Span span;
};

/// TableElements is what stands between a table's parentheses.
struct TableElements {
  std::vector<ColumnDefinition> columns;
  std::optional<WatermarkDefinition> watermark;
  std::optional<PrimaryKey> primary_key;
};

/// HiveClauses holds Hive's clauses about files. What is absent is empty.
struct HiveClauses {
  /// STORED AS, in upper case.
  Identifier stored_as;
  std::string input_format;
  std::string output_format;
  std::string serde;
  /// WITH SERDEPROPERTIES, and ROW FORMAT DELIMITED under Hive's keys, such as `field.delim`.
  std::map<std::string, std::string> serde_parameters;
  std::string location;
  Span location_span;
};

struct LikeClause {
  enum class Strategy { kIncluding, kExcluding, kOverwriting };
  enum class Part { kAll, kConstraints, kGenerated, kMetadata, kOptions, kPartitions, kWatermarks };

  Name table;
  std::map<Part, Strategy> strategies;
};

struct CreateTable {
  Name name;
  bool temporary = false;
  bool if_not_exists = false;
  /// REPLACE TABLE sets `replace`, and CREATE OR REPLACE TABLE sets both.
  bool replace = false;
  bool or_create = false;
  /// Hive's `PARTITIONED BY (dt STRING)` adds its columns to the end of these.
  TableElements elements;
  std::string comment;
  std::vector<Identifier> partition_keys;
  /// WITH or TBLPROPERTIES.
  Properties options;
  /// Set if the statement is in Hive's dialect.
  std::optional<HiveClauses> hive;
  bool external = false;
  std::optional<LikeClause> like;
  /// AS SELECT, or null.
  QueryPtr query;
};

struct CreateView {
  Name name;
  bool temporary = false;
  bool if_not_exists = false;
  bool or_replace = false;
  std::vector<Identifier> columns;
  std::string comment;
  StoredQuery query;
};

struct AlterTable {
  struct Rename {
    Name name;
  };
  struct SetOptions {
    Properties options;
  };
  struct ResetOptions {
    std::vector<Identifier> keys;
  };
  /// ADD, MODIFY, and Hive's REPLACE COLUMNS.
  struct ChangeElements {
    enum class Kind { kAdd, kModify, kReplace };

    Kind kind = Kind::kAdd;
    TableElements elements;
  };
  struct DropColumns {
    std::vector<Identifier> columns;
  };
  /// An empty name is DROP PRIMARY KEY.
  struct DropConstraint {
    Identifier name;
  };
  struct DropWatermark {};
  struct RenameColumn {
    Identifier column;
    Identifier name;
  };
  /// Hive's CHANGE COLUMN.
  struct ChangeColumn {
    Identifier column;
    ColumnDefinition definition;
  };
  /// Hive's SET LOCATION, FILEFORMAT, SERDE and SERDEPROPERTIES.
  struct SetStorage {
    HiveClauses clauses;
  };
  struct AddPartitions {
    struct Entry {
      PartitionSpec spec;
      std::string location;
    };

    std::vector<Entry> partitions;
    bool if_not_exists = false;
  };
  struct DropPartitions {
    std::vector<PartitionSpec> partitions;
    bool if_exists = false;
  };
  /// MSCK REPAIR TABLE, or RECOVER PARTITIONS.
  struct RepairPartitions {
    bool add = true;
    bool drop = false;
  };
  /// ALTER VIEW ... AS.
  struct SetQuery {
    StoredQuery query;
  };

  Name name;
  bool is_view = false;
  bool if_exists = false;
  std::variant<Rename, SetOptions, ResetOptions, ChangeElements, DropColumns, DropConstraint,
               DropWatermark, RenameColumn, ChangeColumn, SetStorage, AddPartitions, DropPartitions,
               RepairPartitions, SetQuery>
      change;
};

struct Truncate {
  Name table;
  PartitionSpec partition;
};

struct Show {
  enum class Kind {
    kCatalogs,
    kCurrentCatalog,
    kDatabases,
    kCurrentDatabase,
    kTables,
    kViews,
    kColumns,
    kPartitions,
    kFunctions,
    kUserFunctions,
    kModules,
    kFullModules,
    kJars,
    kCreateCatalog,
    kCreateTable,
    kCreateView,
  };
  struct Filter {
    /// The pattern is that of LIKE.
    std::string pattern;
    bool negated = false;
    bool ignore_case = false;
  };

  Kind kind = Kind::kTables;
  /// The name is the object, or what follows FROM. It may have no parts.
  Name name;
  PartitionSpec partition;
  std::optional<Filter> filter;
};

struct Describe {
  /// kTable stands for views too.
  ObjectKind kind = ObjectKind::kTable;
  Name name;
  bool extended = false;
};

struct Statement {
  std::variant<QueryStatement, Insert, StatementSet, Explain, Set, Reset, ShowJobs, StopJob, Jar,
               ShellCommand, CreateCatalog, CreateDatabase, AlterDatabase, Drop, Use,
               ModuleStatement, CreateTable, CreateView, AlterTable, Truncate, Show, Describe>
      node;
  /// The span leaves out the semicolon.
  Span span;
  Dialect dialect = Dialect::kDefault;
  /// The session sets the variables, with which the statement's text can be parsed again on a
  /// cluster.
  std::map<std::string, std::string> variables = {};

  /// Returns the node if it is a T, else null.
  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
};

}  // namespace inlet::sql
