#include "formats/format.h"

#include <arrow/record_batch.h>

#include "base/log.h"
#include "base/text.h"
#include "formats/avro/avro_formats.h"
#include "formats/csv/csv_format.h"
#include "formats/definition.h"
#include "formats/hive_text/hive_text_format.h"
#include "formats/json/changelog_formats.h"
#include "formats/json/json_format.h"
#include "formats/orc/orc_format.h"
#include "formats/parquet/parquet_format.h"
#include "formats/raw/raw_format.h"
#include "formats/rows/row_encoder.h"

namespace inlet {
namespace {

const std::vector<FormatDefinition>& Definitions() {
  static const std::vector<FormatDefinition> definitions = {
      DefineJsonFormat(),          DefineCsvFormat(),           DefineRawFormat(),
      DefineDebeziumJsonFormat(),  DefineCanalJsonFormat(),     DefineMaxwellJsonFormat(),
      DefineOggJsonFormat(),       DefineChangelogJsonFormat(), DefineAvroFormat(),
      DefineConfluentAvroFormat(), DefineDebeziumAvroFormat(),  DefineParquetFormat(),
      DefineOrcFormat(),           DefineHiveTextFormat(),      DefineHiveAvroFormat(),
  };
  return definitions;
}

Status CheckKeys(const FormatDefinition& definition, const Properties& options) {
  using enum FormatDefinition::UnknownKeys;
  if (definition.unknown_keys == kIgnore) return Status::OK();
  const std::string owner = fmt::format("format '{}'", definition.info.name);
  for (const Status& unknown : options.UnknownKeys(definition.info.options, owner)) {
    if (definition.unknown_keys == kRefuse) return unknown;
    LogWarning("{}", unknown.message());
  }
  return Status::OK();
}

Status NotForMessages(const Format& format) {
  return Error("format '{}' is for files, not messages; use 'json', 'csv' or 'avro'",
               format.name());
}

Status NotForFiles(const Format& format) {
  return Error("format '{}' is for messages, not files; use 'parquet', 'json' or 'avro'",
               format.name());
}

bool MayHaveForbiddenNull(const arrow::Array& values, const Type& type) {
  if (!type.is_nested()) return false;
  const bool has_keys = type.id != TypeId::kRow && type.id != TypeId::kArray;
  for (int i = 0; i < std::ssize(type.fields); ++i) {
    const arrow::Array& child = ChildArray(values, i);
    const Type& inner = ChildType(type, i);
    const bool is_required = !inner.nullable || (has_keys && i == 0);
    if ((is_required && child.null_count() > 0) || MayHaveForbiddenNull(child, inner)) return true;
  }
  return false;
}

}  // namespace

Result<std::unique_ptr<MessageDecoder>> Format::MakeDecoder(const Fields&, const Fields&) const {
  return NotForMessages(*this);
}

Result<std::unique_ptr<MessageEncoder>> Format::MakeEncoder(const Fields&) const {
  return NotForMessages(*this);
}

std::string Format::file_extension() const { return "." + name(); }

bool Format::is_splittable(std::string_view) const { return false; }

Result<std::unique_ptr<FileReader>> Format::OpenReader(std::shared_ptr<arrow::io::RandomAccessFile>,
                                                       const FileRange&, const Fields&,
                                                       const Fields&) const {
  return NotForFiles(*this);
}

Result<std::unique_ptr<FileWriter>> Format::OpenWriter(std::shared_ptr<arrow::io::OutputStream>,
                                                       const Fields&) const {
  return NotForFiles(*this);
}

bool Format::MayRefuse(const arrow::RecordBatch& rows, const Fields& declared) const {
  for (int i = 0; i < std::ssize(declared); ++i) {
    if (MayHaveForbiddenNull(*rows.column(i), declared[i].type)) return true;
  }
  return false;
}

Result<std::shared_ptr<const Format>> MakeFormat(std::string_view name, const Properties& options,
                                                 std::string_view prefix,
                                                 const FormatContext& context) {
  std::vector<std::string> names;
  for (const FormatDefinition& definition : Definitions()) {
    names.push_back(definition.info.name);
    if (definition.info.name != name) continue;
    const FormatRequest request{.name = definition.info.name,
                                .options = options.WithoutPrefix(prefix),
                                .prefix = std::string(prefix),
                                .table_options = options,
                                .context = context};
    ARROW_RETURN_NOT_OK(CheckKeys(definition, request.options));
    return definition.make(request);
  }
  const std::string suggestion = DidYouMean(name, names);
  if (!suggestion.empty()) return Error("unknown format '{}'{}", Excerpt(name), suggestion);
  return Error("unknown format '{}'; the formats are {}", Excerpt(name), fmt::join(names, ", "));
}

std::vector<FormatInfo> ListFormats() {
  std::vector<FormatInfo> formats;
  for (const FormatDefinition& definition : Definitions()) formats.push_back(definition.info);
  return formats;
}

}  // namespace inlet
