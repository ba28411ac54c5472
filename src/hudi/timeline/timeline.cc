#include "hudi/timeline/timeline.h"

#include <algorithm>
#include <ranges>

#include "hudi/timeline/partitions.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

// HDFS and S3 answer a listing in pages of this size, each as of one moment.
constexpr size_t kListingPage = 1'000;
constexpr int kListingTries = 50;

bool IsCompletedWrite(const Instant& instant) {
  return instant.is_write() && instant.is_completed();
}

// A log's name does not say which deltacommits wrote to it, so this takes all the logs of each
// slice that was the newest then.
Result<CommitMetadata> RebuildCommit(const Table& table, const Instant& instant) {
  ARROW_ASSIGN_OR_RAISE(const auto listing, ListDataFiles(table));
  const bool guesses_logs = instant.action == Action::kDeltaCommit && !table.has_layout_2();
  CommitMetadata metadata{.is_rebuilt = true};
  if (instant.action == Action::kCommit && table.config.type == TableType::kMergeOnRead) {
    metadata.operation = "COMPACT";
    metadata.compacted = true;
  }
  for (const auto& [partition, files] : listing) {
    std::map<std::string, std::string> newest_slice;
    for (const DataFile& file : files) {
      std::string& newest = newest_slice[file.file_id];
      if (file.instant <= instant.time) newest = std::max(newest, file.instant);
    }
    for (const DataFile& file : files) {
      const bool is_written = file.is_log() && !table.has_layout_2()
                                  ? guesses_logs && file.instant == newest_slice[file.file_id]
                                  : file.instant == instant.time;
      if (!is_written) continue;
      metadata.stats.push_back({.partition = partition,
                                .file_id = file.file_id,
                                .path = RelativePath(partition, file.name),
                                .previous_commit = file.is_log() ? file.instant : "",
                                .file_bytes = file.size});
    }
  }
  return metadata;
}

}  // namespace

Result<std::vector<Instant>> ListInstantFiles(const Table& table) {
  const std::string_view scheme = SplitUri(table.uri).scheme;
  const bool is_local = scheme.empty() || scheme == "file";
  std::optional<std::vector<Instant>> previous;
  for (int attempt = 0; attempt < kListingTries; ++attempt) {
    ARROW_ASSIGN_OR_RAISE(const auto files, table.storage->List(table.TimelineUri()));
    std::vector<Instant> instants;
    for (const FileInfo& file : files) {
      std::optional<Instant> instant = ParseInstantFileName(BaseName(file.uri));
      if (instant && !file.is_directory) instants.push_back(std::move(*instant));
    }
    // A listing made while instants are archived could have a hole, which would hide their rows.
    if ((!is_local && files.size() < kListingPage) || instants == previous) return instants;
    previous = std::move(instants);
  }
  return TransientError("the timeline in '{}' changes too fast to list", table.TimelineUri());
}

Result<Timeline> Timeline::Load(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(std::vector<Instant> files, ListInstantFiles(table));
  Timeline timeline;
  for (Instant& file : files) timeline.Put(std::move(file));
  // Unlike the files that it wrote, those that a replacecommit hides cannot be found again.
  auto newest_first = timeline.instants_ | std::views::reverse;
  const auto last = std::ranges::find_if(newest_first, IsCompletedWrite);
  if (last != newest_first.end() && last->action == Action::kReplaceCommit) {
    ARROW_ASSIGN_OR_RAISE(const auto content, ReadInstantFile(table, *last));
    if (content && !ParseCommitFile(*content).ok()) {
      *last = Instant{last->time, last->action, State::kInflight};
    }
  }
  return timeline;
}

std::vector<Instant> Timeline::CompletedWrites() const {
  std::vector<Instant> writes;
  std::ranges::copy_if(instants_, std::back_inserter(writes), IsCompletedWrite);
  std::ranges::stable_sort(writes, {}, &Instant::order_time);
  return writes;
}

std::vector<Instant> Timeline::Pending(Action action) const {
  std::vector<Instant> pending;
  for (const Instant& instant : instants_) {
    if (instant.action == action && !instant.is_completed()) pending.push_back(instant);
  }
  return pending;
}

const Instant* Timeline::Find(std::string_view time) const {
  for (const Instant& instant :
       std::ranges::equal_range(instants_, time, std::less(), &Instant::time)) {
    if (instant.action != Action::kSavepoint) return &instant;
  }
  return nullptr;
}

std::string Timeline::LatestTime() const {
  std::string_view latest;
  for (const Instant& instant : instants_) {
    latest = std::max<std::string_view>({latest, instant.time, instant.completion_time});
  }
  return std::string(latest);
}

std::string_view Timeline::Start() const {
  if (!as_of_.empty()) return start_;
  std::string_view start;
  for (auto instant = instants_.begin(); instant != instants_.end(); ++instant) {
    if (!IsCompletedWrite(*instant)) continue;
    start = instant->time;
    // Hudi can be set to archive around the commits that have a savepoint.
    const auto next = instant + 1;
    if (next == instants_.end() || next->action != Action::kSavepoint) break;
  }
  return start;
}

bool Timeline::IsCommitted(std::string_view time) const {
  if (!as_of_.empty() && time > as_of_) return false;
  const Instant* instant = Find(time);
  return instant != nullptr && instant->is_write() ? instant->is_completed() : time < Start();
}

bool Timeline::IsArchived(std::string_view time) const {
  const Instant* instant = Find(time);
  return (instant == nullptr || !instant->is_write()) && time < Start();
}

Timeline Timeline::AsOf(std::string_view time) const {
  Timeline earlier = *this;
  earlier.start_ = Start();
  earlier.as_of_ = time;
  for (Instant& instant : earlier.instants_) {
    if (IsCompletedWrite(instant) && instant.order_time() > time) {
      instant = Instant{instant.time, instant.action, State::kInflight};
    }
  }
  return earlier;
}

void Timeline::Put(Instant instant) {
  const auto same_time = std::ranges::equal_range(instants_, instant.time, {}, &Instant::time);
  for (Instant& known : same_time) {
    if (known.action != instant.action && !(known.is_write() && instant.is_write())) continue;
    if (instant.state > known.state) known = std::move(instant);
    return;
  }
  const auto position = instant.is_write() ? same_time.begin() : same_time.end();
  instants_.insert(position, std::move(instant));
}

void Timeline::Remove(std::string_view time) {
  std::erase_if(instants_, [&](const Instant& instant) { return instant.time == time; });
}

Result<std::optional<std::string>> ReadInstantFile(const Table& table, const Instant& instant) {
  return table.storage->Read(table.InstantUri(instant));
}

Result<CommitMetadata> ReadCommit(const Table& table, const Instant& instant) {
  ARROW_ASSIGN_OR_RAISE(const auto content, ReadInstantFile(table, instant));
  if (!content) return TransientError("'{}' has left the timeline", table.InstantUri(instant));
  Result<CommitMetadata> metadata = ParseCommitFile(*content);
  if (metadata.ok()) return metadata;
  // Hudi reads an empty one as replacing nothing, and later writes have built on that.
  if (instant.action == Action::kReplaceCommit && !content->empty()) {
    return Error("'{}' is damaged, and only it says which files were replaced; restore it",
                 table.InstantUri(instant));
  }
  return RebuildCommit(table, instant);
}

Result<std::string> ReadTableSchema(const Table& table, const Timeline& timeline) {
  const std::vector<Instant> writes = timeline.CompletedWrites();
  for (const Instant& write : writes | std::views::reverse) {
    ARROW_ASSIGN_OR_RAISE(const auto content, ReadInstantFile(table, write));
    Result<CommitMetadata> metadata = ParseCommitFile(content.value_or(""));
    if (!metadata.ok()) continue;
    // A delete may record Avro's null schema.
    std::string& schema = metadata->extra["schema"];
    if (schema.find("\"fields\"") != std::string::npos) return std::move(schema);
  }
  return table.config.create_schema;
}

}  // namespace inlet::hudi
