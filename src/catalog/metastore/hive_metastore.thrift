// The part of the Hive metastore's interface that Inlet calls, for versions 1.2 to 4.
//
// An alter call replaces the whole object, so the structs have every field that a server stores,
// and what may be null is optional, to go back as it came. Privileges, column statistics and
// a materialized view's metadata have calls of their own.

namespace cpp inlet.hms

typedef map<string, string> Parameters

struct FieldSchema {
  1: optional string name
  2: optional string type
  3: optional string comment
}

struct SerDeInfo {
  1: optional string name
  2: optional string serializationLib
  3: Parameters parameters
  4: optional string description
  5: optional string serializerClass
  6: optional string deserializerClass
  7: optional i32 serdeType
}

struct Order {
  1: string col
  2: i32 order
}

struct SkewedInfo {
  1: list<string> skewedColNames
  2: list<list<string>> skewedColValues
  3: map<list<string>, string> skewedColValueLocationMaps
}

struct StorageDescriptor {
  1: list<FieldSchema> cols
  2: optional string location
  3: optional string inputFormat
  4: optional string outputFormat
  5: bool compressed
  6: i32 numBuckets = -1
  7: SerDeInfo serdeInfo
  8: list<string> bucketCols
  9: list<Order> sortCols
  10: Parameters parameters
  11: optional SkewedInfo skewedInfo
  12: optional bool storedAsSubDirectories
}

struct Database {
  1: string name
  2: optional string description
  3: optional string locationUri
  4: Parameters parameters
  6: optional string ownerName
  7: optional i32 ownerType
  8: optional string catalogName
  9: optional i32 createTime
  10: optional string managedLocationUri
  11: optional i32 type
  12: optional string connector_name
  13: optional string remote_dbname
}

struct Table {
  1: string tableName
  2: string dbName
  3: optional string owner
  4: i32 createTime
  5: i32 lastAccessTime
  6: i32 retention
  7: StorageDescriptor sd
  8: list<FieldSchema> partitionKeys
  9: Parameters parameters
  10: optional string viewOriginalText
  11: optional string viewExpandedText
  12: string tableType
  14: optional bool temporary
  15: optional bool rewriteEnabled
  17: optional string catName
  18: optional i32 ownerType
  19: optional i64 writeId
  20: optional bool isStatsCompliant
  22: optional i8 accessType
  23: optional list<string> requiredReadCapabilities
  24: optional list<string> requiredWriteCapabilities
  25: optional i64 id
}

struct Partition {
  1: list<string> values
  2: string dbName
  3: string tableName
  4: i32 createTime
  5: i32 lastAccessTime
  6: StorageDescriptor sd
  7: Parameters parameters
  9: optional string catName
  10: optional i64 writeId
  11: optional bool isStatsCompliant
}

struct ClientCapabilities { 1: list<i32> values }

struct GetTableRequest {
  1: string dbName
  2: string tblName
  3: optional ClientCapabilities capabilities
}

struct GetTableResult { 1: Table table }

struct AddPartitionsRequest {
  1: string dbName
  2: string tblName
  3: list<Partition> parts
  4: bool ifNotExists = true
  5: bool needResult = false
}

struct AddPartitionsResult {}

struct EnvironmentContext { 1: Parameters properties }

// Every exception of the server is a message, so those that Inlet treats alike are one type here.
// The numbers differ from call to call.
exception Missing { 1: string message }
exception Exists { 1: string message }
exception Refused { 1: string message }

service Metastore {
  list<string> set_ugi(1: string user, 2: list<string> groups) throws (1: Refused meta)

  list<string> get_all_databases() throws (1: Refused meta)
  Database get_database(1: string name) throws (1: Missing missing, 2: Refused meta)
  void create_database(1: Database database)
    throws (1: Exists exists, 2: Refused invalid, 3: Refused meta)
  void alter_database(1: string name, 2: Database database)
    throws (1: Refused meta, 2: Missing missing)
  void drop_database(1: string name, 2: bool deleteData, 3: bool cascade)
    throws (1: Missing missing, 2: Refused invalid, 3: Refused meta)

  list<string> get_all_tables(1: string db) throws (1: Refused meta)
  // Until 4.0.0.
  Table get_table(1: string db, 2: string table) throws (1: Refused meta, 2: Missing missing)
  // From 2.3.
  GetTableResult get_table_req(1: GetTableRequest request)
    throws (1: Refused meta, 2: Missing missing)
  void create_table(1: Table table)
    throws (1: Exists exists, 2: Refused invalid, 3: Refused meta, 4: Missing missing)
  void alter_table_with_environment_context(1: string db, 2: string name, 3: Table table,
    4: EnvironmentContext context) throws (1: Refused invalid, 2: Refused meta)
  void alter_table_with_cascade(1: string db, 2: string name, 3: Table table, 4: bool cascade)
    throws (1: Refused invalid, 2: Refused meta)
  void drop_table(1: string db, 2: string name, 3: bool deleteData)
    throws (1: Missing missing, 2: Refused meta)

  list<string> get_partition_names(1: string db, 2: string table, 3: i16 limit)
    throws (1: Refused meta_or_missing, 2: Refused meta)
  list<Partition> get_partitions_by_names(1: string db, 2: string table, 3: list<string> names)
    throws (1: Refused meta, 2: Missing missing, 3: Refused invalid)
  AddPartitionsResult add_partitions_req(1: AddPartitionsRequest request)
    throws (1: Refused invalid, 2: Exists exists, 3: Refused meta)
  void alter_partitions(1: string db, 2: string table, 3: list<Partition> partitions)
    throws (1: Refused invalid, 2: Refused meta)
  // From 2.1.
  void alter_partitions_with_environment_context(1: string db, 2: string table,
    3: list<Partition> partitions, 4: EnvironmentContext context)
    throws (1: Refused invalid, 2: Refused meta)
  bool drop_partition(1: string db, 2: string table, 3: list<string> values, 4: bool deleteData)
    throws (1: Missing missing, 2: Refused meta)
}
