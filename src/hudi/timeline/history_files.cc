#include "hudi/timeline/history_files.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/text.h"
#include "formats/parquet/parquet_reader.h"
#include "hudi/timeline/json_fields.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

// Newest first.
Result<std::vector<std::string>> ListHistoryFiles(const Table& table) {
  const std::string folder = table.ArchiveUri();
  ARROW_ASSIGN_OR_RAISE(const auto children, table.storage->List(folder));
  // `_version_` names the last whole manifest, but is itself replaced by deleting it first.
  constexpr std::string_view kPrefix = "manifest_";
  std::map<int64_t, std::string, std::greater<>> manifests;
  for (const FileInfo& child : children) {
    const std::string_view name = BaseName(child.uri);
    if (!name.starts_with(kPrefix)) continue;
    if (const auto number = ParseInteger(name.substr(kPrefix.size())))
      manifests[*number] = child.uri;
  }
  std::vector<std::string> files;
  for (const auto& [number, uri] : manifests) {
    ARROW_ASSIGN_OR_RAISE(const auto text, table.storage->Read(uri));
    const Json manifest = Json::parse(text.value_or(""), nullptr, /*allow_exceptions=*/false);
    if (!manifest.is_object()) continue;
    for (const Json& file : FieldOf(manifest, "files")) {
      files.push_back(JoinUri(folder, BaseName(TextField(file, "fileName"))));
    }
    break;
  }
  std::ranges::sort(files, std::greater());
  return files;
}

// Whether it held any instant to visit.
Result<bool> VisitHistoryFile(const Table& table, const std::string& uri, const std::string& from,
                              const HistoryVisitor& visit) {
  const Fields columns = {{"instantTime", Type::String()},
                          {"completionTime", Type::String()},
                          {"action", Type::String()},
                          {"metadata", Type::Bytes()}};
  ARROW_ASSIGN_OR_RAISE(auto file, table.storage->Open(uri));
  ARROW_ASSIGN_OR_RAISE(
      const auto reader,
      OpenParquetReader(std::move(file), {.uri = uri, .batch_rows = 64}, columns, TimeZone()));
  bool has_any = false;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const DecodedBatch batch, reader->Next());
    if (!batch.rows) return has_any;
    for (int64_t row = 0; row < batch.rows->num_rows(); ++row) {
      const auto cell = [&](int column) {
        const auto& values = static_cast<const arrow::BinaryArray&>(*batch.rows->column(column));
        return values.IsNull(row) ? std::string_view() : values.GetView(row);
      };
      const std::optional<Action> action = FindAction(cell(2));
      if (!action) continue;
      const Instant instant{std::string(cell(0)), *action, State::kCompleted, std::string(cell(1))};
      if (instant.order_time() < from) continue;
      has_any = true;
      ARROW_RETURN_NOT_OK(visit(instant, cell(3)));
    }
  }
}

}  // namespace

Status VisitHistoryFiles(const Table& table, const std::string& from, const HistoryVisitor& visit) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> files, ListHistoryFiles(table));
  for (const std::string& uri : files) {
    const Result<bool> has_any = VisitHistoryFile(table, uri, from, visit);
    ARROW_RETURN_NOT_OK(WithContext(has_any.status(), fmt::format("cannot read '{}'", uri)));
    if (!*has_any) break;
  }
  return Status::OK();
}

}  // namespace inlet::hudi
