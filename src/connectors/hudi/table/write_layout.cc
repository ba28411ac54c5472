#include "connectors/hudi/table/write_layout.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "connectors/hudi/table/class_names.h"
#include "connectors/hudi/table/options.h"
#include "hudi/files/evolution.h"
#include "hudi/timeline/timeline.h"
#include "hudi/write/keys/row_check.h"

namespace inlet::hudi {
namespace {

// What hoodie.properties records beyond Hudi's table config, so that a later DDL can omit it and
// cannot contradict it. Spark takes the index's keys from there too.
constexpr const char* kStoredIndexType = "hoodie.index.type";
constexpr const char* kStoredTimeFormat = "hoodie.keygen.timebased.output.dateformat";
constexpr const char* kStoredBucketHash = "inlet.bucket.hash";

using Names = std::vector<std::string>;

std::string ShownValue(const std::string& text) {
  return text.empty() ? "none" : fmt::format("'{}'", Excerpt(text));
}
std::string ShownValue(const Names& names) {
  return ShownValue(fmt::to_string(fmt::join(names, ",")));
}
std::string ShownValue(bool value) { return fmt::format("'{}'", value); }
std::string ShownValue(int64_t value) { return fmt::format("'{}'", value); }

/// The column that a precombine field names, or "" for arrival order.
std::string OrderingColumn(const HudiTable& table, std::string_view field) {
  field = Trim(field);
  const bool is_none =
      field == "no_precombine" ||
      (field == *option::kPrecombineField.default_value && !table.FindColumn(field));
  return is_none ? "" : std::string(field);
}

/// Resolves each part in turn. Without a stored table, it also makes the config of a new one.
class LayoutResolver {
 public:
  LayoutResolver(const HudiTable& table, const TableConfig* stored)
      : table_(table), options_(table.options), stored_(stored) {}

  /// `stored_schema` is empty if there is none.
  Result<WriteLayout> ResolveLayout(const std::string& stored_schema) {
    ARROW_RETURN_NOT_OK(ResolveIdentity());
    ARROW_RETURN_NOT_OK(ResolveKey());
    ARROW_RETURN_NOT_OK(ResolvePartitions());
    ARROW_RETURN_NOT_OK(ResolveKeyGenerator());
    ARROW_RETURN_NOT_OK(ResolveOrdering());
    ARROW_RETURN_NOT_OK(ResolvePayload());
    ARROW_RETURN_NOT_OK(ResolveBuckets());
    ARROW_RETURN_NOT_OK(ResolveSchema(stored_schema));
    ARROW_RETURN_NOT_OK(RowCheck::Make(keys_, table_.columns, schema_.has_operation()));
    return WriteLayout{
        .table = {table_.storage.get(), table_.location, stored_ ? *stored_ : config_},
        .exists = stored_ != nullptr,
        .schema = schema_,
        .narrower = narrower_,
        .keys = keys_,
        .overwrites_stored = overwrites_stored_,
        .later_row_wins = later_row_wins_};
  }

 private:
  template <typename T>
  Result<std::optional<T>> Declared(const Option<T>& option) const {
    return table_.Sets(option) ? options_.Find(option) : std::optional<T>();
  }

  std::optional<std::string> StoredText(std::string_view key) const {
    if (stored_ == nullptr) return std::nullopt;
    const auto found = stored_->properties.find(key);
    return found == stored_->properties.end() ? std::nullopt : std::optional(found->second);
  }

  /// Old writers recorded neither the key, nor the partition fields, nor the precombine field. In
  /// a table that has the first, a missing one of the others means that there is none.
  bool RecordsFields() const { return stored_ != nullptr && !stored_->key_fields.empty(); }

  /// Whichever of the two is given; both must be equal.
  template <typename T>
  Result<std::optional<T>> Agree(std::string_view what, const OptionSpec& option,
                                 const std::optional<T>& declared,
                                 const std::optional<T>& stored) const {
    if (!declared || !stored || *declared == *stored) return declared ? declared : stored;
    return ErrorAt(options_.SpanOf(option),
                   "the Hudi table at {} has {} as its {}, but table {} declares {}. That cannot "
                   "change: declare the same, leave it out, or use another path",
                   table_.location, ShownValue(*stored), what, table_.name.ToString(),
                   ShownValue(*declared));
  }

  /// The same for an option, whose default applies if neither is given.
  template <typename T>
  Result<T> Agree(const Option<T>& option, const std::optional<T>& stored) const {
    ARROW_ASSIGN_OR_RAISE(const std::optional<T> declared, Declared(option));
    ARROW_ASSIGN_OR_RAISE(const auto agreed,
                          Agree("'" + option.name + "'", option, declared, stored));
    return agreed ? Result<T>(*agreed) : options_.Get(option);
  }

  Status ResolveIdentity() {
    std::optional<std::string> stored_type;
    if (stored_ != nullptr) stored_type = TableTypeName(stored_->type);
    ARROW_ASSIGN_OR_RAISE(const std::string type, Agree(option::kTableType, stored_type));
    config_.type = type == "MERGE_ON_READ" ? TableType::kMergeOnRead : TableType::kCopyOnWrite;
    ARROW_ASSIGN_OR_RAISE(const auto name, options_.Find(option::kTableName));
    config_.name = stored_ != nullptr ? stored_->name : name.value_or(table_.name.table);
    ARROW_ASSIGN_OR_RAISE(const auto database, options_.Find(option::kDatabaseName));
    config_.database = database.value_or("");
    ARROW_ASSIGN_OR_RAISE(const std::string zone, options_.Get(option::kTimelineZone));
    config_.utc_timeline = zone == "UTC";

    ARROW_ASSIGN_OR_RAISE(const int64_t version, options_.Get(option::kTableVersion));
    if (stored_ == nullptr && version != 3 && version != 6) {
      return ErrorAt(options_.SpanOf(option::kTableVersion),
                     "creating a Hudi table of version {} is not supported; use 6, which Hudi 1 "
                     "reads and can upgrade, or 3",
                     version);
    }
    config_.version = stored_ != nullptr ? stored_->version : static_cast<int>(version);
    ARROW_ASSIGN_OR_RAISE(const std::string deletes, options_.Get(option::kDeleteBlock));
    if (deletes == "avro" && config_.version < 6) {
      return ErrorAt(options_.SpanOf(option::kDeleteBlock),
                     "Avro delete blocks need table version 6, and this table's is {}",
                     config_.version);
    }
    return Status::OK();
  }

  Status ResolveKey() {
    // Flink records its default key even for a table that has no such column, and no key.
    const Names fallback = {*option::kRecordKey.default_value};
    const bool has_fallback = table_.FindColumn(fallback[0]) != nullptr;
    std::optional<Names> stored;
    if (RecordsFields()) stored = stored_->key_fields;
    ARROW_ASSIGN_OR_RAISE(const auto key,
                          Agree("key", option::kRecordKey, table_.key_fields, stored));
    keys_.key_fields = key.value_or(fallback);
    if (!table_.key_fields && keys_.key_fields == fallback && !has_fallback) keys_.key_fields = {};
    config_.key_fields = keys_.key_fields;
    ARROW_ASSIGN_OR_RAISE(keys_.timestamps_as_text, options_.Get(option::kTimestampsAsText));

    ARROW_ASSIGN_OR_RAISE(const std::string operation, options_.Get(option::kOperation));
    if (!keys_.key_fields.empty() || operation != "upsert") return Status::OK();
    return Error(
        "table {} has no key; give it a PRIMARY KEY or '{}', or set 'write.operation' = 'insert' "
        "to add rows without one",
        table_.name.ToString(), option::kRecordKey.name);
  }

  Status ResolvePartitions() {
    std::optional<Names> stored;
    if (RecordsFields() || (stored_ != nullptr && (!stored_->partition_fields.empty() ||
                                                   FindKeyGenerator(stored_->key_generator) ==
                                                       KeyGenerator::kNonpartitioned))) {
      stored = stored_->partition_fields;
    }
    ARROW_ASSIGN_OR_RAISE(const auto fields, Agree("partition columns", option::kPartitionFields,
                                                   table_.partition_fields, stored));
    config_.partition_fields = keys_.partition_fields = fields.value_or(Names());
    const bool matters = stored_ != nullptr && !keys_.partition_fields.empty();
    ARROW_ASSIGN_OR_RAISE(keys_.hive_style,
                          Agree(option::kHiveStyle, matters ? stored_->hive_style : std::nullopt));
    ARROW_ASSIGN_OR_RAISE(keys_.url_encode,
                          Agree(option::kUrlEncode, matters ? stored_->url_encode : std::nullopt));
    config_.hive_style = keys_.hive_style;
    config_.url_encode = keys_.url_encode;
    if (config_.version < 5) keys_.default_partition = "default";
    return Status::OK();
  }

  /// The lone DATE or TIMESTAMP partition column, beside a key of one field; else null.
  const Field* TimePartition() const {
    if (keys_.partition_fields.size() != 1 || keys_.key_fields.size() > 1) return nullptr;
    const Field* column = table_.FindColumn(keys_.partition_fields[0]);
    const bool is_time =
        column && (column->type.is_timestamp() || column->type.id == TypeId::kDate);
    return is_time ? column : nullptr;
  }

  // A stored table's generator made its keys and folders, so it counts whatever the DDL says.
  Status ResolveKeyGenerator() {
    const bool is_partitioned = !keys_.partition_fields.empty();
    const bool is_composite = keys_.key_fields.size() > 1 || keys_.partition_fields.size() > 1;
    ARROW_ASSIGN_OR_RAISE(std::optional<KeyGenerator> generator, DeclaredKeyGenerator(options_));
    if (stored_ != nullptr && !stored_->key_generator.empty()) {
      generator = FindKeyGenerator(stored_->key_generator);
      if (!generator || (generator == KeyGenerator::kTimestampBased && !TimePartition())) {
        return Error("the Hudi table at {} has the key generator {}, which is not supported",
                     table_.location, Excerpt(stored_->key_generator));
      }
    } else if (!is_partitioned && generator != KeyGenerator::kComplex) {
      generator = KeyGenerator::kNonpartitioned;
    } else if (generator == KeyGenerator::kNonpartitioned ||
               (generator == KeyGenerator::kTimestampBased && !TimePartition())) {
      return Error(
          "the key generator {} does not fit the partition columns of table {}; leave it out",
          ClassName(*generator), table_.name.ToString());
    } else if (is_composite) {
      generator = KeyGenerator::kComplex;
    } else if (!generator) {
      generator = TimePartition() ? KeyGenerator::kTimestampBased : KeyGenerator::kSimple;
    }
    config_.key_generator = ClassName(*generator);
    keys_.names_single_field = generator == KeyGenerator::kComplex;
    keys_.partition_format = "";
    if (generator != KeyGenerator::kTimestampBased) return Status::OK();

    ARROW_ASSIGN_OR_RAISE(auto declared, Declared(option::kPartitionFormat));
    // Flink sets the generator's own option itself, unless the script names the class.
    if (table_.Sets(option::kKeyGeneratorClass) && table_.Sets(option::kGeneratorFormat)) {
      ARROW_ASSIGN_OR_RAISE(declared, Declared(option::kGeneratorFormat));
    }
    ARROW_ASSIGN_OR_RAISE(const auto zone, Declared(option::kGeneratorZone));
    if (zone &&
        !std::set<std::string>{"", "UTC", "GMT", "Z", "GMT+0", "GMT+0:00", "GMT+00:00"}.contains(
            *zone)) {
      return ErrorAt(options_.SpanOf(option::kGeneratorZone),
                     "partition paths in a zone other than UTC are not supported; compute a STRING "
                     "partition column with DATE_FORMAT");
    }
    ARROW_ASSIGN_OR_RAISE(const auto format, Agree("partition format", option::kPartitionFormat,
                                                   declared, StoredText(kStoredTimeFormat)));
    keys_.partition_format =
        format.value_or(TimePartition()->type.is_timestamp() ? "yyyyMMddHH" : "yyyyMMdd");
    config_.properties[kStoredTimeFormat] = *keys_.partition_format;
    return Status::OK();
  }

  Status ResolveOrdering() {
    ARROW_ASSIGN_OR_RAISE(std::optional<std::string> declared, Declared(option::kPrecombineField));
    if (declared) declared = OrderingColumn(table_, *declared);
    ARROW_ASSIGN_OR_RAISE(const auto mode, options_.Find(option::kMergeMode));
    if (mode == "COMMIT_TIME_ORDERING") declared = "";
    std::optional<std::string> stored;
    if (RecordsFields() || (stored_ != nullptr && !stored_->ordering_field.empty())) {
      stored = OrderingColumn(table_, stored_->ordering_field);
    }
    ARROW_ASSIGN_OR_RAISE(const auto field,
                          Agree("precombine field", option::kPrecombineField, declared, stored));
    // A change stream is in order already, so only a script that asks has its rows dropped.
    ARROW_ASSIGN_OR_RAISE(const std::optional<Payload> payload, DeclaredPayload(options_));
    const bool goes_by_arrival = table_.takes_changes && !declared &&
                                 payload.value_or(Payload::kOverwrite) == Payload::kOverwrite;
    config_.ordering_field = keys_.ordering_field = field.value_or(
        goes_by_arrival ? "" : OrderingColumn(table_, *option::kPrecombineField.default_value));
    later_row_wins_ = goes_by_arrival && !keys_.ordering_field.empty();
    return Status::OK();
  }

  // Only the readers of a merge-on-read table apply the recorded class, so in a copy-on-write
  // table each writer may have its own.
  Status ResolvePayload() {
    const bool has_logs = config_.type == TableType::kMergeOnRead;
    const bool is_ordered = !keys_.ordering_field.empty();
    ARROW_ASSIGN_OR_RAISE(std::optional<Payload> payload, DeclaredPayload(options_));
    if (payload == Payload::kDefault && !is_ordered) {
      return ErrorAt(options_.SpanOf(option::kPayloadClass),
                     "DefaultHoodieRecordPayload needs a precombine field that is a column");
    }
    const bool is_recorded = stored_ != nullptr && !stored_->payload_class.empty();
    if (stored_ != nullptr && (has_logs || (is_recorded && !payload))) {
      const auto stored = is_recorded ? FindPayload(stored_->payload_class) : Payload::kOverwrite;
      if (!stored) {
        return Error("the Hudi table at {} has the payload class {}, which is not supported",
                     table_.location, Excerpt(stored_->payload_class));
      }
      if (payload && is_ordered &&
          (payload == Payload::kOverwrite) != (stored == Payload::kOverwrite)) {
        return Agree<std::string>("payload class", option::kPayloadClass, ClassName(*payload),
                                  ClassName(*stored))
            .status();
      }
      payload = stored;
    }
    if (!payload) payload = is_ordered ? Payload::kEventTime : Payload::kOverwrite;
    config_.payload_class = ClassName(*payload);
    overwrites_stored_ = payload == Payload::kOverwrite;
    return Status::OK();
  }

  Status ResolveBuckets() {
    std::optional<std::string> stored_type;
    if (EqualsIgnoreCase(StoredText(kStoredIndexType).value_or(""), "BUCKET"))
      stored_type = "BUCKET";
    ARROW_ASSIGN_OR_RAISE(const std::string type, Agree(option::kIndexType, stored_type));
    if (type != "BUCKET") return Status::OK();
    if (keys_.key_fields.empty()) {
      return Error("the bucket index needs a key, and table {} has none", table_.name.ToString());
    }
    const auto engine = StoredText("hoodie.index.bucket.engine");
    if (engine && !EqualsIgnoreCase(*engine, "SIMPLE")) {
      return Error("the Hudi table at {} has the bucket engine {}, which is not supported",
                   table_.location, Excerpt(*engine));
    }
    auto stored_count = ParseInteger(StoredText(option::kBucketCount.name).value_or(""));
    if (stored_count < 1 || stored_count > 99'999'999) stored_count.reset();
    ARROW_ASSIGN_OR_RAISE(const int64_t count, Agree(option::kBucketCount, stored_count));
    keys_.buckets = static_cast<int>(count);

    const auto as_names = [&](const std::optional<std::string>& list) -> std::optional<Names> {
      if (!list) return std::nullopt;
      return SplitFieldList(*list).empty() ? keys_.key_fields : SplitFieldList(*list);
    };
    ARROW_ASSIGN_OR_RAISE(const auto declared, Declared(option::kBucketFields));
    ARROW_ASSIGN_OR_RAISE(const auto fields,
                          Agree("bucket fields", option::kBucketFields, as_names(declared),
                                as_names(StoredText(option::kBucketFields.name))));
    keys_.bucket_fields = fields.value_or(keys_.key_fields);
    // The tables that Inlet made without this key hash whole values.
    keys_.hashes_key_text = !StoredText(kStoredChangelog) || StoredText(kStoredBucketHash);
    config_.properties[kStoredBucketHash] = "key-text";
    config_.properties[kStoredIndexType] = type;
    config_.properties[option::kBucketCount.name] = std::to_string(count);
    config_.properties[option::kBucketFields.name] =
        fmt::to_string(fmt::join(keys_.bucket_fields, ","));
    return Status::OK();
  }

  /// Stored keys and folders are the text of their values, which only some wider types keep.
  Status CheckKeysKeepTheirText(const TableSchema& stored) const {
    for (size_t i = 0; i < stored.fields().size(); ++i) {
      const auto& [name, from] = std::tie(stored.fields()[i].name, stored.fields()[i].type);
      const Type& to = schema_.fields()[i].type;
      const bool keeps_text =
          from == to || to.is_integer() || (from.id == TypeId::kDecimal && from.scale == to.scale);
      if (keeps_text || (std::ranges::count(keys_.key_fields, name) == 0 &&
                         std::ranges::count(keys_.partition_fields, name) == 0)) {
        continue;
      }
      return Error(
          "column '{}' is part of the keys or partition paths of the Hudi table at {}, which "
          "would change with its type; declare it {}, or write to a new table",
          name, table_.location, from.ToString());
    }
    return Status::OK();
  }

  Status ResolveSchema(const std::string& stored_schema) {
    if (stored_schema.empty()) {
      ARROW_ASSIGN_OR_RAISE(schema_, TableSchema::Derive(table_.columns, config_.name));
    } else {
      ARROW_ASSIGN_OR_RAISE(const TableSchema stored, TableSchema::Parse(stored_schema));
      const Result<TableSchema> evolved = stored.Evolve(table_.columns);
      ARROW_RETURN_NOT_OK(
          WithContext(evolved.status(), fmt::format("table {} does not fit the Hudi table at {}",
                                                    table_.name.ToString(), table_.location)));
      schema_ = *evolved;
      ARROW_RETURN_NOT_OK(CheckKeysKeepTheirText(stored));
      if (IsWidened(stored.fields(), schema_.fields())) narrower_ = stored;
    }
    std::optional<bool> stored;
    if (const auto text = StoredText(kStoredChangelog)) stored = *text == "true";
    ARROW_ASSIGN_OR_RAISE(const bool changelog, Agree(option::kChangelog, stored));
    schema_ = schema_.WithOperation(changelog);
    if (narrower_) narrower_ = narrower_->WithOperation(changelog);
    config_.create_schema = schema_.avro_json();
    config_.properties[kStoredChangelog] = changelog ? "true" : "false";
    return Status::OK();
  }

  const HudiTable& table_;
  const Properties& options_;
  /// Null for a new table.
  const TableConfig* const stored_;

  TableConfig config_;
  TableSchema schema_;
  std::optional<TableSchema> narrower_;
  KeyConfig keys_;
  bool overwrites_stored_ = false;
  bool later_row_wins_ = false;
};

}  // namespace

Status CheckDeclaredLayout(const HudiTable& table) {
  ARROW_RETURN_NOT_OK(TableSchema::Derive(table.columns, table.name.table));
  ARROW_RETURN_NOT_OK(DeclaredPayload(table.options));
  ARROW_RETURN_NOT_OK(DeclaredKeyGenerator(table.options));
  KeyConfig keys{.key_fields = table.key_fields.value_or(Names()),
                 .partition_fields = table.partition_fields.value_or(Names())};
  if (const Properties::Entry* field = table.options.FindEntry(option::kPrecombineField)) {
    keys.ordering_field = OrderingColumn(table, field->value);
  }
  return RowCheck::Make(keys, table.columns, /*changelog=*/false).status();
}

Result<TableConfig> NewTableConfig(const HudiTable& table) {
  ARROW_ASSIGN_OR_RAISE(const WriteLayout layout, LayoutResolver(table, nullptr).ResolveLayout(""));
  return layout.table.config;
}

Result<WriteLayout> ResolveWriteLayout(const HudiTable& table) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<Table> stored,
                        FindTable(table.storage.get(), table.location));
  if (!stored) return LayoutResolver(table, nullptr).ResolveLayout("");
  ARROW_RETURN_NOT_OK(CheckWritable(*stored));
  ARROW_ASSIGN_OR_RAISE(const Timeline timeline, Timeline::Load(*stored));
  ARROW_ASSIGN_OR_RAISE(const std::string schema, ReadTableSchema(*stored, timeline));
  return LayoutResolver(table, &stored->config).ResolveLayout(schema);
}

void NoteMillisecondColumns(const WriteLayout& layout) {
  for (const Field& field : layout.schema.fields()) {
    if (!field.type.is_timestamp() || field.type.precision > 3) continue;
    LogNotice(
        "column '{}' of the Hudi table at {} is stored in milliseconds, as by Flink. Declare it "
        "{}(6) before Spark writes to the table, which would take them for microseconds",
        field.name, layout.table.uri,
        field.type.id == TypeId::kTimestamp ? "TIMESTAMP" : "TIMESTAMP_LTZ");
    return;
  }
}

Result<HudiTable> WithStoredColumns(HudiTable table) {
  ARROW_ASSIGN_OR_RAISE(const auto stored, FindTable(table.storage.get(), table.location));
  if (!stored) return table;
  ARROW_ASSIGN_OR_RAISE(const Timeline timeline, Timeline::Load(*stored));
  ARROW_ASSIGN_OR_RAISE(const std::string text, ReadTableSchema(*stored, timeline));
  if (text.empty()) return table;
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, TableSchema::Parse(text));
  for (const Field& field : schema.fields()) {
    const auto is_same = [&](const Field& own) { return EqualsIgnoreCase(own.name, field.name); };
    if (std::ranges::none_of(table.columns, is_same)) table.columns.push_back(field);
  }
  return table;
}

}  // namespace inlet::hudi
