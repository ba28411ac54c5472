#include "connectors/files/sink/file_sink.h"

#include <arrow/io/memory.h>

#include <algorithm>
#include <iterator>

#include "connectors/files/file_listing.h"
#include "connectors/files/sink/commit_planner.h"
#include "connectors/files/sink/file_sink_writer.h"
#include "connectors/files/sink/partition_router.h"
#include "connectors/files/sink/publisher.h"
#include "connectors/files/sink/table_layout.h"
#include "runtime/api/abilities/hand_over.h"
#include "runtime/api/abilities/inspection.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

class FileCommitter : public SinkCommitter, public SupportsReleasing, public SupportsWriteMarks {
 public:
  FileCommitter(std::shared_ptr<const SinkConfig> config, const Attempt& attempt)
      : config_(std::move(config)), planner_(*config_, attempt), publisher_(*config_, attempt) {}

  Result<Json> Prepare(const Json& state, const std::vector<Json>& flushed,
                       const CommitContext& context) override {
    ARROW_ASSIGN_OR_RAISE(CommitState last, CommitState::Parse(state));
    std::vector<FlushedPartition> partitions;
    for (const Json& report : flushed) {
      ARROW_ASSIGN_OR_RAISE(std::vector<FlushedPartition> some, ParseFlushed(report));
      std::ranges::move(some, std::back_inserter(partitions));
    }
    ARROW_ASSIGN_OR_RAISE(const CommitState next,
                          planner_.Plan(std::move(last), std::move(partitions), context));
    if (state.is_null() && next.waiting.empty() && next.publish.empty()) return state;
    return next.ToJson();
  }

  bool HasWork(const Json& state) const override { return CommitState::HasWork(state); }

  Status Publish(const Json& state) override {
    ARROW_ASSIGN_OR_RAISE(CommitState parsed, CommitState::Parse(state));
    return publisher_.Publish(std::move(parsed));
  }

  Status Recover(const Json& state) override {
    ARROW_ASSIGN_OR_RAISE(const CommitState parsed, CommitState::Parse(state));
    return publisher_.Recover(parsed);
  }

  WriteMark MarkOf(const Json& state) const override {
    const CommitState parsed = CommitState::Parse(state).ValueOr(CommitState());
    WriteMark mark;
    const auto raise = [&](const std::vector<StagedFile>& files) {
      for (const StagedFile& file : files) {
        if (const auto origin = StagingArea::OriginOf(file.name)) mark.Raise(origin->mark);
      }
    };
    for (const Publication& publication : parsed.publish) raise(publication.files);
    for (const PendingPartition& pending : parsed.waiting) raise(pending.staged);
    return mark;
  }

  Result<std::optional<Json>> Release(const Json& state) override {
    ARROW_ASSIGN_OR_RAISE(CommitState last, CommitState::Parse(state));
    ARROW_ASSIGN_OR_RAISE(const CommitState next, planner_.ReleaseStaged(std::move(last)));
    return next.publish.empty() ? std::nullopt : std::optional(next.ToJson());
  }

  SinkStatus Describe(const Json& state, const CommitContext& context) const override {
    const CommitState parsed = CommitState::Parse(state).ValueOr(CommitState());
    SinkStatus status{.rows = parsed.totals.rows,
                      .files = parsed.totals.files,
                      .partition_commits = parsed.totals.partition_commits,
                      .late_rows = parsed.totals.late_rows};
    for (const PendingPartition& pending : parsed.waiting) {
      if (pending.values.size() != config_->table.partition_columns.size()) continue;
      status.waiting.push_back({.partition = config_->table.PartitionName(pending.values),
                                .rows = pending.rows,
                                .reason = Reason(pending, context),
                                .since = pending.first_seen});
    }
    return status;
  }

  SinkCommit DescribeCommit(const Json& state) const override {
    SinkCommit commit;
    const CommitState parsed = CommitState::Parse(state).ValueOr(CommitState());
    for (const Publication& publication : parsed.publish) {
      const std::string name = config_->table.PartitionName(publication.values);
      const std::string folder = publication.location.empty() ? name : publication.location;
      for (const StagedFile& file : publication.files) {
        commit.files.push_back(
            {folder.empty() ? file.name : JoinUri(folder, file.name), file.rows, file.bytes});
      }
      if (publication.commit && !name.empty()) {
        commit.partitions.push_back({name, publication.rows, publication.late});
      }
    }
    return commit;
  }

 private:
  std::string Reason(const PendingPartition& pending, const CommitContext& context) const {
    if (!config_->trigger) return "it commits at the next checkpoint";
    const auto deadline = config_->trigger->Deadline(pending.values, pending.first_seen, context);
    return deadline.ok() ? config_->trigger->Reason(*deadline, context)
                         : deadline.status().message();
  }

  std::shared_ptr<const SinkConfig> config_;
  CommitPlanner planner_;
  Publisher publisher_;
};

class FileSink : public Sink, public SupportsHandOver, public SupportsInspection {
 public:
  explicit FileSink(SinkConfig config) : config_(std::make_shared<SinkConfig>(std::move(config))) {}

  SinkTraits traits() const override {
    const bool is_changelog = config_->table.format->is_changelog();
    return {.identity = config_->table.location,
            .location = config_->table.location,
            .overwrites = config_->overwrite,
            .accepts_changes = is_changelog,
            .records_changes = is_changelog,
            .needs_total_order = is_changelog};
  }

  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const override {
    return MakeFileSinkWriter(config_, context);
  }

  Result<std::unique_ptr<SinkCommitter>> MakeCommitter(
      const CommitterContext& context) const override {
    ARROW_RETURN_NOT_OK(CheckStoredLayout(*config_));
    return std::make_unique<FileCommitter>(config_, context.attempt);
  }

  RouterFactory router_factory() const override {
    if (!config_->shuffle_by_partition) return nullptr;
    return [this](int task_count) { return MakePartitionRouter(config_, task_count); };
  }

  Result<SinkContent> Inspect(bool thorough) const override {
    constexpr int kMostRecentDirectories = 100;
    const FileTable& table = config_->table;
    SinkContent content;
    std::string directory;
    int directories = 0;
    const auto look = [&](const FileInfo& file) {
      content.has_rows = true;
      if (const auto origin = StagingArea::OriginOf(BaseName(file.uri))) {
        content.writers[origin->job_id].Raise(origin->mark);
      }
      if (std::exchange(directory, ParentUri(file.uri)) != directory) ++directories;
      return directories <= kMostRecentDirectories || (thorough && content.writers.empty());
    };
    ARROW_RETURN_NOT_OK(VisitDataFiles(table, table.location, look).status());
    if (!content.writers.empty()) return content;
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> others, LocationsElsewhere());
    for (const std::string& location : others) {
      ARROW_ASSIGN_OR_RAISE(const bool go_on, VisitDataFiles(table, location, look));
      if (!go_on) break;
    }
    return content;
  }

  // The other job's partitions still have to commit.
  Result<Json> Inherit(const Json& state, const Json& other) const override {
    if (other.is_null()) return state;
    ARROW_ASSIGN_OR_RAISE(const CommitState theirs, CommitState::Parse(other));
    ARROW_ASSIGN_OR_RAISE(CommitState own, CommitState::Parse(state));
    if (state.is_null()) own = {.totals = theirs.totals, .watermark = theirs.watermark};
    for (const PendingPartition& pending : theirs.waiting) {
      if (std::ranges::count(own.waiting, pending.values, &PendingPartition::values) == 0) {
        own.waiting.push_back(pending);
      }
    }
    return own.ToJson();
  }

 private:
  // Those of partitions outside the table's directory.
  Result<std::vector<std::string>> LocationsElsewhere() const {
    const FileTable& table = config_->table;
    std::vector<std::string> locations;
    if (!table.hive || !table.is_partitioned()) return locations;
    // In a dry run the script may drop or rename the table after its INSERT.
    ARROW_ASSIGN_OR_RAISE(const auto definition, table.catalog->FindTable(table.name));
    if (!definition) return locations;
    ARROW_ASSIGN_OR_RAISE(const auto partitions, table.catalog->ListPartitions(table.name));
    for (const Partition& partition : partitions) {
      if (!IsWithin(partition.storage.location, table.location)) {
        locations.push_back(partition.storage.location);
      }
    }
    return locations;
  }

  std::shared_ptr<const SinkConfig> config_;
};

}  // namespace

Result<std::shared_ptr<const Sink>> MakeFileSink(FileTable table, const TableContext& context,
                                                 const WriteRequest& request) {
  // A column that the format cannot hold is refused now, and not at the first row.
  ARROW_RETURN_NOT_OK(table.format->OpenWriter(std::make_shared<arrow::io::MockOutputStream>(),
                                               table.data_columns));
  ARROW_ASSIGN_OR_RAISE(SinkConfig config, MakeSinkConfig(std::move(table), context, request));
  return std::make_shared<FileSink>(std::move(config));
}

}  // namespace inlet::files
