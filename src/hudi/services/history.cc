#include "hudi/services/history.h"

#include <algorithm>
#include <ranges>

#include "formats/avro/avro_json.h"
#include "hudi/files/log_file.h"
#include "hudi/services/archive.h"
#include "hudi/timeline/history_files.h"
#include "hudi/timeline/json_fields.h"

namespace inlet::hudi {
namespace {

// By time, since an archiver that crashed may have written an instant twice.
using WritesByTime = std::map<std::string, CompletedWrite>;

std::optional<CompletedWrite> WriteInEntry(const Json& entry) {
  const std::optional<Action> action = FindAction(TextField(entry, "actionType"));
  // The oldest entries have no state.
  const std::string state = TextField(entry, "actionState");
  if (!action || (!state.empty() && state != "COMPLETED")) return std::nullopt;
  Instant instant{.time = TextField(entry, "commitTime"), .action = *action};
  if (!instant.is_write()) return std::nullopt;
  const bool replaces = *action == Action::kReplaceCommit;
  return CompletedWrite{.instant = std::move(instant),
                        .metadata = FieldOf(entry, replaces ? "hoodieReplaceCommitMetadata"
                                                            : "hoodieCommitMetadata")};
}

// Whether the file reaches back before `from`, so that older files need no reading.
Result<bool> ReadArchiveFile(const Table& table, const std::string& uri, const std::string& from,
                             WritesByTime* writes) {
  ARROW_ASSIGN_OR_RAISE(const auto log, LogFileReader::Open(*table.storage, uri));
  bool reaches_back = false;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<LogBlock> block, log->Next());
    if (!block) return reaches_back;
    if (block->type != BlockType::kAvroData) continue;
    ARROW_ASSIGN_OR_RAISE(const auto schema,
                          AvroSchema::Parse({std::string(block->Get(HeaderKey::kSchema))}));
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> records, log->ReadRecords(*block));
    for (std::string_view record : records) {
      ARROW_ASSIGN_OR_RAISE(const Json entry, TakeAvroValue(schema->root(), &record));
      std::optional<CompletedWrite> write = WriteInEntry(entry);
      if (!write) continue;
      if (write->instant.time < from) {
        reaches_back = true;
      } else {
        writes->try_emplace(write->instant.time, *write);
      }
    }
  }
}

Status ReadLayout1Archive(const Table& table, const std::string& from, WritesByTime* writes) {
  ARROW_ASSIGN_OR_RAISE(const auto files, ListArchiveFiles(table));
  for (const auto& [number, uri] : files | std::views::reverse) {
    const Result<bool> reaches_back = ReadArchiveFile(table, uri, from, writes);
    ARROW_RETURN_NOT_OK(WithContext(reaches_back.status(), fmt::format("cannot read '{}'", uri)));
    if (*reaches_back) break;
  }
  return Status::OK();
}

Status ReadLayout2Archive(const Table& table, const std::string& from, WritesByTime* writes) {
  return VisitHistoryFiles(table, from, [&](const Instant& instant, std::string_view content) {
    if (!instant.is_write()) return Status::OK();
    CompletedWrite& write = (*writes)[instant.time] = {.instant = instant};
    return content.empty() ? Status::OK() : ParseCommitFile(content).Value(&write.metadata);
  });
}

}  // namespace

Result<std::vector<CompletedWrite>> ReadArchivedWrites(const Table& table, const Timeline& active,
                                                       const std::string& from) {
  WritesByTime found;
  ARROW_RETURN_NOT_OK(table.has_layout_2() ? ReadLayout2Archive(table, from, &found)
                                           : ReadLayout1Archive(table, from, &found));
  std::vector<CompletedWrite> writes;
  for (auto& [time, write] : found) {
    // Those that came and went since `active` was loaded are not older than it.
    if (active.IsArchived(time)) writes.push_back(std::move(write));
  }
  std::ranges::stable_sort(writes, {},
                           [](const CompletedWrite& write) { return write.instant.order_time(); });
  return writes;
}

Result<std::string> EarliestRetained(const Table& table, const Timeline& timeline) {
  for (const Instant& clean : timeline.instants() | std::views::reverse) {
    if (clean.action != Action::kClean) continue;
    // A pending one may have deleted files already.
    const Instant file =
        clean.is_completed() ? clean : Instant{clean.time, clean.action, State::kRequested};
    ARROW_ASSIGN_OR_RAISE(const auto content, ReadInstantFile(table, file));
    const Json record = ParseAvroDocument(content.value_or("")).ValueOr(Json());
    std::string time = clean.is_completed()
                           ? TextField(record, "earliestCommitToRetain")
                           : TextField(FieldOf(record, "earliestInstantToRetain"), "timestamp");
    if (!time.empty()) return time;
  }
  return std::string();
}

}  // namespace inlet::hudi
