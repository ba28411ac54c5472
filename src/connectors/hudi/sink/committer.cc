#include "connectors/hudi/sink/committer.h"

#include <algorithm>
#include <utility>

#include "base/crash_point.h"
#include "base/log.h"
#include "base/memory_budget.h"
#include "connectors/hudi/sink/background_sync.h"
#include "connectors/hudi/sink/compactor.h"
#include "connectors/hudi/sink/sink_state.h"
#include "connectors/hudi/sink/writer_claim.h"
#include "hudi/services/table_services.h"
#include "hudi/write/rewrite.h"
#include "runtime/api/abilities/background_work.h"
#include "runtime/api/abilities/barrier_metadata.h"
#include "runtime/api/abilities/status_report.h"
#include "runtime/api/job_registry.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

/// How long a run that has read all its input waits for compaction before it looks for a stop.
constexpr Duration kDrainWait{1'000};

/// Another job may have stopped between saving a checkpoint and publishing it. Its rows are
/// decided, so they go into the table first; when that job runs again it finds them there.
Status FinishCommitOf(const OtherJob& job, const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const Json saved, job.unpublished_state);
  if (saved.is_null()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const SinkState state, SinkState::Parse(saved));
  return Publish(table, state.publication);
}

class HudiCommitter : public SinkCommitter,
                      public SupportsBackgroundWork,
                      public SupportsBarrierMetadata,
                      public SupportsStatusReport,
                      public SupportsWriteMarks {
 public:
  HudiCommitter(std::shared_ptr<const SinkSettings> settings, const CommitterContext& context,
                Table table, WriterClaim claim)
      : settings_(std::move(settings)),
        attempt_(context.attempt),
        memory_(context.memory),
        jobs_(context.jobs),
        table_(std::move(table)),
        claim_(std::move(claim)) {}

  Status Recover(const Json&) override {
    ARROW_RETURN_NOT_OK(FinishOtherJobs());
    // Those commits, or this job's last one, may have added columns.
    ARROW_ASSIGN_OR_RAISE(const WriteLayout layout, settings_->ResolveLayout());
    schema_ = layout.schema;
    TakeOver take_over = settings_->take_over;
    take_over.staging_root = ParentUri(claim_.staging_uri());
    take_over.confirm_owner = [this] { return claim_.Verify(); };
    ARROW_ASSIGN_OR_RAISE(
        services_, TableServices::Open(layout.table, settings_->policies, std::move(take_over)));
    table_ = services_->table();
    ARROW_RETURN_NOT_OK(claim_.DeleteAbandoned());
    ARROW_ASSIGN_OR_RAISE(writers_, TableWriters::Read(table_, services_->timeline()));
    ARROW_RETURN_NOT_OK(PrepareStoredFiles(layout));
    if (settings_->compacts && table_.config.type == TableType::kMergeOnRead) {
      ARROW_RETURN_NOT_OK(StartCompactor());
    }
    return settings_->sync ? StartSync(layout) : Status::OK();
  }

  Result<Json> MakeBarrierMetadata(const Json&) override {
    ARROW_RETURN_NOT_OK(FollowOtherPrograms());
    instant_ = services_->NextInstant(NowMillis());
    return Json(BarrierMetadata{instant_, std::exchange(unsent_, {}), relists_});
  }

  Result<Json> Prepare(const Json& last, const std::vector<Json>& flushed,
                       const CommitContext& context) override {
    SinkState state{.rows = Total(last, "rows"), .files = Total(last, "files")};
    std::vector<WriteStat> stats;
    for (const Json& json : flushed) {
      FlushReport report = json;
      state.rows += report.rows;
      std::ranges::move(report.stats, std::back_inserter(stats));
    }
    std::optional<Commit> write = MakeWrite(std::move(stats), context);
    std::vector<Commit> commits;
    if (compactor_) {
      const bool may_wait = context.draining && !write;
      ARROW_ASSIGN_OR_RAISE(commits, compactor_->TakeFinished(may_wait ? kDrainWait : Duration(0)));
    }
    // Another program may have begun one of these compactions meanwhile.
    std::erase_if(commits, [this](const Commit& compaction) {
      return !services_->pending_compactions().contains(compaction.instant);
    });
    // The flush may have taken long, and what this checkpoint decides cannot be taken back.
    if (write || !commits.empty()) {
      ARROW_RETURN_NOT_OK(claim_.Verify());
      ARROW_RETURN_NOT_OK(services_->CheckBeforeCommit(write ? &*write : nullptr, relists_));
    }
    if (write) commits.push_back(std::move(*write));
    for (Commit& commit : commits) {
      commit.metadata.extra = {{"schema", schema_.avro_json()}};
      writers_.AddTo(commit.metadata.extra);
      state.files += std::ssize(commit.metadata.stats);
    }
    ARROW_ASSIGN_OR_RAISE(
        state.publication,
        services_->Prepare(std::move(commits), claim_.staging_uri(), context.now_millis));
    if (last.is_null() && state.rows == 0 && state.publication.empty()) return last;
    return state.ToJson();
  }

  bool HasWork(const Json& state) const override { return SinkState::HasWork(state); }

  Status Publish(const Json& saved) override {
    ARROW_ASSIGN_OR_RAISE(SinkState state, SinkState::Parse(saved));
    // A successor that claimed the table later than this finds the checkpoint, and finishes it.
    ARROW_RETURN_NOT_OK(claim_.Verify());
    ARROW_RETURN_NOT_OK(ExplainOvertaken(hudi::Publish(table_, state.publication)));
    CrashPoint("hudi.published");
    if (!services_) return Status::OK();  // Recover does the rest.
    QueueCompactions();
    // Each child of the staging folder belongs to one commit.
    std::set<std::string> folders;
    for (const Commit& commit : state.publication.commits) {
      std::set<std::string> partitions;
      for (const WriteStat& stat : commit.metadata.stats) {
        partitions.insert(stat.partition);
        const size_t end = stat.staged_uri.find('/', claim_.staging_uri().size() + 1);
        if (end != std::string::npos) folders.insert(stat.staged_uri.substr(0, end));
      }
      for (const auto& [partition, groups] : commit.metadata.replaced) partitions.insert(partition);
      if (sync_) sync_->Request(commit.instant, schema_.fields(), partitions);
    }
    for (const std::string& folder : folders) ARROW_RETURN_NOT_OK(table_.storage->Delete(folder));
    unsent_ = std::move(state.publication);
    return Status::OK();
  }

  WriteMark MarkOf(const Json&) const override {
    const auto own = writers_.marks.find(attempt_.job_id);
    return own == writers_.marks.end() ? WriteMark() : own->second;
  }

  SinkStatus Describe(const Json& state, const CommitContext&) const override {
    return {.rows = Total(state, "rows"),
            .files = Total(state, "files"),
            .pending_compactions = services_ ? std::ssize(services_->pending_compactions()) : 0};
  }

  SinkCommit DescribeCommit(const Json& state) const override {
    return DescribePublication(SinkState::Parse(state).ValueOr(SinkState()).publication);
  }

  bool HasBackgroundWork(const Json&) const override {
    return compactor_ && !services_->pending_compactions().empty();
  }

  StatusReport ReportStatus() const override {
    const Status outcome = sync_ ? sync_->last_outcome() : Status::OK();
    if (outcome.ok()) return {};
    return {.last_error = fmt::format(
                "Hive sync of table {} failed, and is tried again while commits go on: {}",
                settings_->table.name.ToString(), outcome.message())};
  }

  Status Finish() override {
    compactor_.reset();
    ARROW_RETURN_NOT_OK(table_.storage->Delete(claim_.staging_uri()));
    const Status synced = sync_ ? sync_->Drain() : Status::OK();
    if (synced.ok()) return synced;
    const Status failure = Error(
        "Hive sync of table {} failed: {}\nIts rows are committed, and the next run syncs them",
        settings_->table.name.ToString(), synced.message());
    if (!settings_->sync->ignore_errors) return failure;
    LogWarning("{}", failure.message());
    return Status::OK();
  }

 private:
  static int64_t Total(const Json& state, const char* key) {
    return state.contains(key) && state[key].is_number_integer() ? state[key].get<int64_t>() : 0;
  }

  Status FollowOtherPrograms() {
    ARROW_RETURN_NOT_OK(claim_.Verify());
    ARROW_ASSIGN_OR_RAISE(const TableServices::ExternalChanges changes, services_->Refresh());
    relists_ = changes.any;
    if (!changes.any) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const RewriteContext rewrite, RewriteWith(schema_));
    ARROW_ASSIGN_OR_RAISE(const bool has_mended, RepairMissedWrites(rewrite));
    QueueCompactions();
    if (!(changes.moved_rows || has_mended) || settings_->writing.appends) return Status::OK();
    return TransientError(
        "another program has rearranged the rows of '{}', so their keys are read again",
        table_.uri);
  }

  /// Returns the memory of one compaction thread. It is fixed when a file group's merge begins.
  int64_t CompactionBytes() const {
    return CapacityOf(memory_) / 9 * 2 / settings_->compaction_threads;
  }

  Result<RewriteContext> RewriteWith(const TableSchema& schema) {
    // A third for the open row group, the rest for the merge.
    const int64_t memory = CompactionBytes();
    CompactionTask common{.schema = schema,
                          .file_options = settings_->writing.base_file,
                          .memory_bytes = memory / 3 * 2};
    common.file_options.row_group_bytes = std::min(common.file_options.row_group_bytes, memory / 3);
    if (table_.config.type == TableType::kMergeOnRead) {
      ARROW_ASSIGN_OR_RAISE(common.rule, MergeRule::ForTable(table_.config, schema.fields()));
    }
    return RewriteContext{*services_, std::move(common), claim_.staging_uri(),
                          RewriteToken(0, claim_.number())};
  }

  Status PrepareStoredFiles(const WriteLayout& layout) {
    // The stored schema stays until every file has the wider one, or a crash would hide the need.
    ARROW_ASSIGN_OR_RAISE(const RewriteContext mend,
                          RewriteWith(layout.narrower.value_or(schema_)));
    ARROW_RETURN_NOT_OK(RepairMissedWrites(mend));
    if (!layout.narrower || settings_->overwrite == SinkSettings::Overwrite::kTable)
      return Status::OK();
    LogNotice("table {} declares a wider column than is stored, so the files at {} are rewritten",
              settings_->table.name.ToString(), table_.uri);
    ARROW_ASSIGN_OR_RAISE(const RewriteContext widen, RewriteWith(schema_));
    return RewriteTable(widen);
  }

  Status FinishOtherJobs() const {
    ARROW_ASSIGN_OR_RAISE(const auto jobs, jobs_->ListOtherJobs(table_.uri, attempt_.job_id));
    for (const OtherJob& job : jobs) {
      const Status finished = FinishCommitOf(job, table_);
      // One that was overtaken can never be finished, and that job says so when it runs.
      if (finished.ok() || finished.IsAlreadyExists()) continue;
      return WithContext(
          finished,
          fmt::format("finishing the last commit of job '{}' (delete {} if that job is given up)",
                      job.name, JobDirectory(table_.uri, job.id)));
    }
    return Status::OK();
  }

  Status ExplainOvertaken(const Status& status) const {
    if (!status.IsAlreadyExists()) return status;
    return Error(
        "{}. The rows of this job's last checkpoint can no longer be committed. To load them "
        "again, delete {}, set a startup mode that begins before them, such as earliest-offset, "
        "and "
        "run once with --fresh",
        status.message(), JobDirectory(table_.uri, attempt_.job_id));
  }

  Status StartCompactor() {
    ARROW_ASSIGN_OR_RAISE(const RewriteContext context, RewriteWith(schema_));
    compactor_.emplace(
        table_, context.common, context.staging_uri, context.write_token,
        Compactor::Resources{settings_->compaction_threads, memory_, CompactionBytes()});
    QueueCompactions();
    return Status::OK();
  }

  /// Hive cannot read a column that no commit has yet, so one that this run adds waits for its own.
  Status StartSync(const WriteLayout& layout) {
    TableSchema committed = schema_;
    ARROW_ASSIGN_OR_RAISE(const std::string stored, ReadTableSchema(table_, services_->timeline()));
    if (!stored.empty()) {
      ARROW_ASSIGN_OR_RAISE(committed, TableSchema::Parse(stored));
    }
    sync_.emplace(HiveSync::Make(*settings_->sync, settings_->table.storage),
                  ToSyncedTable(layout));
    const std::vector<Instant> writes = services_->timeline().CompletedWrites();
    sync_->Request(writes.empty() ? "" : writes.back().time, committed.fields(), {});
    return Status::OK();
  }

  void QueueCompactions() {
    if (!compactor_) return;
    for (const auto& [instant, plan] : services_->pending_compactions()) {
      compactor_->Add(plan, services_->timeline());
    }
  }

  /// Nothing if the barrier changes no row.
  std::optional<Commit> MakeWrite(std::vector<WriteStat> stats, const CommitContext& context) {
    using Overwrite = SinkSettings::Overwrite;
    const Overwrite overwrite = settings_->overwrite;
    const bool empties = overwrite == Overwrite::kTable && context.end_of_input;
    if (stats.empty() && !empties) return std::nullopt;
    Commit commit{.instant = instant_,
                  .action = table_.write_action(),
                  .metadata = {.operation = settings_->operation, .stats = std::move(stats)}};
    if (overwrite == Overwrite::kTable) writers_.jobs.clear();
    writers_.jobs.insert(attempt_.job_id);
    writers_.marks[attempt_.job_id] = TableWriters::MarkOf(attempt_, instant_);
    if (overwrite == Overwrite::kNothing) return commit;

    commit.action = Action::kReplaceCommit;
    std::set<std::string> written;
    for (const WriteStat& stat : commit.metadata.stats) written.insert(stat.partition);
    for (const FileSlice& slice : services_->view().Snapshot()) {
      if (overwrite == Overwrite::kTable || written.contains(slice.partition)) {
        commit.metadata.replaced[slice.partition].push_back(slice.file_id);
      }
    }
    return commit;
  }

  const std::shared_ptr<const SinkSettings> settings_;
  const Attempt attempt_;
  MemoryBudget* const memory_;
  const std::shared_ptr<const JobRegistry> jobs_;
  Table table_;
  const WriterClaim claim_;

  // Set by Recover.
  std::optional<TableServices> services_;
  TableSchema schema_;
  TableWriters writers_;
  std::optional<Compactor> compactor_;
  std::optional<BackgroundSync> sync_;

  /// These are as in the last barrier's metadata.
  std::string instant_;
  bool relists_ = false;
  Publication unsent_;
};

}  // namespace

Result<std::unique_ptr<SinkCommitter>> MakeHudiCommitter(
    std::shared_ptr<const SinkSettings> settings, const CommitterContext& context) {
  ARROW_ASSIGN_OR_RAISE(WriteLayout layout, settings->ResolveLayout());
  if (!layout.exists) {
    ARROW_RETURN_NOT_OK(CreateTable(layout.table.storage, layout.table.uri, layout.table.config));
    CrashPoint("hudi.created");
    NoteMillisecondColumns(layout);
    // Another program may have created it first.
    ARROW_ASSIGN_OR_RAISE(layout, settings->ResolveLayout());
  }
  ARROW_ASSIGN_OR_RAISE(WriterClaim claim,
                        WriterClaim::Take(layout.table, context.attempt, *context.jobs));
  CrashPoint("hudi.claimed");
  return std::make_unique<HudiCommitter>(std::move(settings), context, std::move(layout.table),
                                         std::move(claim));
}

}  // namespace inlet::hudi
