#include "hudi/files/schema.h"

#include <arrow/api.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "base/utf8.h"
#include "formats/parquet/conform.h"
#include "hudi/files/avro_mapping.h"
#include "hudi/files/evolution.h"

namespace inlet::hudi {
namespace {

constexpr std::array kMetaColumns = {kCommitTimeColumn,    kCommitSeqnoColumn, kRecordKeyColumn,
                                     kPartitionPathColumn, kFileNameColumn,    kOperationColumn};

// As Hudi does it: two underscores stand for whatever a name cannot hold.
std::string SanitizeName(std::string_view name) {
  std::string sanitized;
  for (const char c : name) {
    if (IsContinuationByte(c)) continue;
    const bool is_allowed = (c & 0x80) == 0 && IsAvroName(sanitized + c);
    sanitized += is_allowed ? std::string(1, c) : "__";
  }
  return sanitized.empty() ? "__" : sanitized;
}

Status CheckDeclaredNames(const Fields& declared) {
  std::set<std::string> seen;
  for (const Field& field : declared) {
    if (IsMetaColumn(ToLower(field.name))) {
      return Error("column '{}' is Hudi's own and cannot be written; remove or rename it",
                   field.name);
    }
    if (!seen.insert(ToLower(field.name)).second) {
      return Error("two columns are named '{}', as Hive and Spark ignore case; rename one",
                   field.name);
    }
  }
  return Status::OK();
}

SchemaJson WithMetaColumns(SchemaJson record, bool with_operation) {
  SchemaJson fields;
  for (const Field& field : MetaFields(with_operation)) {
    fields.push_back({{"name", field.name},
                      {"type", SchemaJson::array({"null", "string"})},
                      {"doc", ""},
                      {"default", nullptr}});
  }
  for (SchemaJson& field : record.at("fields")) fields.push_back(std::move(field));
  record["fields"] = std::move(fields);
  return record;
}

}  // namespace

struct TableSchema::Parts {
  Fields fields;
  Fields stored_fields;
  Fields row_fields;
  bool has_operation = false;
  std::string avro_json;
  std::shared_ptr<const AvroSchema> stored_avro;
  std::shared_ptr<arrow::Schema> arrow_schema;
};

bool IsMetaColumn(std::string_view name) { return std::ranges::count(kMetaColumns, name) > 0; }

Fields MetaFields(bool with_operation) {
  Fields fields;
  for (const std::string_view name : kMetaColumns) {
    if (with_operation || name != kOperationColumn) {
      fields.push_back({std::string(name), Type::String()});
    }
  }
  return fields;
}

Result<TableSchema> TableSchema::Make(const std::string& avro_json, bool with_operation) {
  Parts parts{.has_operation = with_operation, .avro_json = avro_json};
  const SchemaJson stored = WithMetaColumns(SchemaJson::parse(avro_json), with_operation);
  ARROW_ASSIGN_OR_RAISE(parts.stored_avro, AvroSchema::Parse({stored.dump()}));
  ARROW_ASSIGN_OR_RAISE(parts.stored_fields, FromAvroRecord(parts.stored_avro->root()));
  for (const Field& field : parts.stored_fields) {
    if (!IsMetaColumn(field.name)) parts.fields.push_back(field);
    if (field.name != kPartitionPathColumn && field.name != kFileNameColumn) {
      parts.row_fields.push_back(field);
    }
  }
  parts.arrow_schema = ToArrow(parts.fields);
  TableSchema schema;
  schema.parts_ = std::make_shared<const Parts>(std::move(parts));
  return schema;
}

Result<TableSchema> TableSchema::Derive(const Fields& declared, std::string_view table_name) {
  ARROW_RETURN_NOT_OK(CheckDeclaredNames(declared));
  const std::string name = fmt::format("hoodie.{0}.{0}_record", SanitizeName(table_name));
  ARROW_ASSIGN_OR_RAISE(const SchemaJson record, ToAvroRecord(declared, name));
  return Make(record.dump(), /*with_operation=*/false);
}

Result<TableSchema> TableSchema::Parse(std::string_view avro_json) {
  ARROW_RETURN_NOT_OK(AvroSchema::Parse({std::string(avro_json)}));
  // Copying and printing recurse, also into a field's default.
  bool is_too_deep = false;
  SchemaJson record = SchemaJson::parse(avro_json, [&](int depth, auto, const SchemaJson&) {
    is_too_deep |= depth > 4 * kMaxAvroDepth;
    return true;
  });
  if (is_too_deep) return Error("bad Avro schema: it nests too deep");
  if (!record.is_object() || record.at("type") != "record" || !record.at("fields").is_array()) {
    return Error("the table's Avro schema is not a record: {}", Excerpt(avro_json));
  }
  bool has_operation = false;
  std::erase_if(record["fields"].get_ref<SchemaJson::array_t&>(), [&](const SchemaJson& field) {
    const auto name = field.at("name").get<std::string>();
    has_operation |= name == kOperationColumn;
    return IsMetaColumn(name);
  });
  return Make(record.dump(), has_operation);
}

Result<TableSchema> TableSchema::Evolve(const Fields& declared) const {
  ARROW_RETURN_NOT_OK(CheckDeclaredNames(declared));
  SchemaJson record = SchemaJson::parse(avro_json());
  ARROW_RETURN_NOT_OK(EvolveRecord(fields(), declared, &record));
  return Make(record.dump(), has_operation());
}

Status TableSchema::CheckReadable(const Fields& declared) const {
  return CheckFieldsReadable(stored_fields(), declared);
}

TableSchema TableSchema::WithOperation(bool with_operation) const {
  if (with_operation == has_operation()) return *this;
  return Make(avro_json(), with_operation).ValueOrDie();
}

const Fields& TableSchema::fields() const { return parts_->fields; }
const Fields& TableSchema::stored_fields() const { return parts_->stored_fields; }
const Fields& TableSchema::row_fields() const { return parts_->row_fields; }
bool TableSchema::has_operation() const { return parts_->has_operation; }
const std::string& TableSchema::avro_json() const { return parts_->avro_json; }
const std::string& TableSchema::stored_avro_json() const { return parts_->stored_avro->text(); }

const std::shared_ptr<const AvroSchema>& TableSchema::stored_avro() const {
  return parts_->stored_avro;
}

Result<BatchPtr> TableSchema::Adapt(const arrow::RecordBatch& declared_rows) const {
  const std::vector<std::string> names = declared_rows.schema()->field_names();
  arrow::ArrayVector columns;
  for (const Field& field : fields()) {
    const std::optional<int> index = FindStoredName(names, field.name);
    if (!index) return Error("the rows lack the table's column '{}'", field.name);
    ArrayPtr column = declared_rows.column(*index);
    if (!column->type()->Equals(parts_->arrow_schema->fields()[columns.size()]->type())) {
      ARROW_ASSIGN_OR_RAISE(column, Conform({.values = column}, field.type, field.name, {}));
    }
    columns.push_back(std::move(column));
  }
  return arrow::RecordBatch::Make(parts_->arrow_schema, declared_rows.num_rows(),
                                  std::move(columns));
}

}  // namespace inlet::hudi
