#include "hudi/services/archive.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/crash_point.h"
#include "base/text.h"
#include "formats/avro/avro_json.h"
#include "hudi/files/log_block.h"
#include "hudi/services/record_schemas.h"
#include "hudi/services/staging.h"
#include "hudi/timeline/timeline.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

constexpr std::string_view kArchivePrefix = ".commits_.archive.";
// In the order of State.
constexpr const char* kArchivedStates[] = {"REQUESTED", "INFLIGHT", "COMPLETED"};

// The entry's field for the content of an Avro file; null if it is not archived.
const char* DetailField(const Instant& file) {
  switch (file.action) {
    case Action::kCompaction:
      return "hoodieCompactionPlan";
    case Action::kClean:
      return file.is_completed() ? "hoodieCleanMetadata" : "hoodieCleanerPlan";
    case Action::kRollback:
      return file.is_completed() ? "hoodieRollbackMetadata" : nullptr;
    case Action::kReplaceCommit:
      return file.state == State::kRequested ? "hoodieRequestedReplaceMetadata" : nullptr;
    default:
      return nullptr;
  }
}

Result<std::string> EncodeArchiveEntry(const Table& table, const Instant& file) {
  const AvroType& type = SchemaOf(RecordKind::kArchiveEntry).root();
  Json entry = {{"commitTime", file.time},
                {"actionType", ActionName(file.action)},
                {"actionState", kArchivedStates[static_cast<int>(file.state)]},
                {"version", 1}};
  if (file.is_write() && file.is_completed()) {
    ARROW_ASSIGN_OR_RAISE(const CommitMetadata metadata, ReadCommit(table, file));
    const bool replaces = file.action == Action::kReplaceCommit;
    entry[replaces ? "hoodieReplaceCommitMetadata" : "hoodieCommitMetadata"] = metadata;
  } else if (const char* field = DetailField(file)) {
    // An inflight file is empty, or a copy of the plan.
    const Instant source =
        file.is_completed() ? file : Instant{file.time, file.action, State::kRequested};
    ARROW_ASSIGN_OR_RAISE(const auto content, ReadInstantFile(table, source));
    entry[field] = ParseAvroDocument(content.value_or("")).ValueOr(Json());
    // No reader of rows needs these details, so those of an unknown shape are left out.
    if (Result<std::string> record = EncodeAvroValue(type, entry); record.ok()) return record;
    entry.erase(field);
  }
  return EncodeAvroValue(type, entry);
}

}  // namespace

Result<std::multimap<int64_t, std::string>> ListArchiveFiles(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const auto children, table.storage->List(table.ArchiveUri()));
  std::multimap<int64_t, std::string> files;
  for (const FileInfo& child : children) {
    std::string_view name = BaseName(child.uri);
    if (!name.starts_with(kArchivePrefix)) continue;
    name.remove_prefix(kArchivePrefix.size());
    if (const auto number = ParseInteger(name.substr(0, name.find('_')))) {
      files.emplace(*number, child.uri);
    }
  }
  return files;
}

Result<ArchivePlan> StageArchive(const Table& table, const std::vector<Instant>& instants,
                                 int64_t number, const std::string& staging_uri) {
  std::set<std::string_view> times;
  for (const Instant& instant : instants) times.insert(instant.time);
  ARROW_ASSIGN_OR_RAISE(std::vector<Instant> files, ListInstantFiles(table));
  std::erase_if(files, [&](const Instant& file) {
    return !times.contains(file.time) || file.action == Action::kSavepoint;
  });
  std::ranges::sort(files, {}, [](const Instant& file) { return std::tie(file.time, file.state); });

  // Readers hold a block in memory. Hudi's own have the states of ten instants.
  constexpr size_t kBlockRecords = 30;
  const BlockHeader header = {{HeaderKey::kSchema, SchemaOf(RecordKind::kArchiveEntry).text()}};
  ArchivePlan plan{.file = fmt::format("{}{}_1-0-1", kArchivePrefix, number)};
  std::string content;
  std::vector<std::string> records;
  for (const Instant& file : files) {
    plan.instant_files.push_back(file.FileName());
    ARROW_ASSIGN_OR_RAISE(records.emplace_back(), EncodeArchiveEntry(table, file));
    if (&file == &files.back() || (file.is_completed() && records.size() >= kBlockRecords)) {
      content += EncodeAvroBlock(header, records);
      records.clear();
    }
  }
  ARROW_RETURN_NOT_OK(StageFile(*table.storage, staging_uri, plan.file, content));
  return plan;
}

Status PublishArchive(const Table& table, const ArchivePlan& plan, const std::string& staging_uri) {
  Storage& storage = *table.storage;
  ARROW_RETURN_NOT_OK(
      storage.Move(JoinUri(staging_uri, plan.file), JoinUri(table.ArchiveUri(), plan.file)));
  ARROW_RETURN_NOT_OK(storage.SyncDirectory(table.ArchiveUri()));
  CrashPoint("hudi.archive-written");
  // A pending file that outlived its completed one would get the instant rolled back.
  for (const bool completed : {false, true}) {
    for (const std::string& name : plan.instant_files) {
      const std::optional<Instant> file = ParseInstantFileName(name);
      if (!file || file->is_completed() != completed) continue;
      ARROW_RETURN_NOT_OK(table.DeleteFile(table.InstantUri(*file)));
      CrashPoint("hudi.archive-file");
    }
    ARROW_RETURN_NOT_OK(storage.SyncDirectory(table.TimelineUri()));
  }
  return Status::OK();
}

}  // namespace inlet::hudi
