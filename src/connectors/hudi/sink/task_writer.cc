#include "connectors/hudi/sink/task_writer.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/memory_budget.h"
#include "base/text.h"
#include "connectors/hudi/sink/partition_check.h"
#include "connectors/hudi/sink/sink_state.h"
#include "connectors/hudi/sink/writer_claim.h"
#include "connectors/hudi/table/options.h"
#include "hudi/write/keys/row_check.h"
#include "hudi/write/keys/row_router.h"
#include "hudi/write/table_writer.h"
#include "runtime/api/abilities/row_tags.h"
#include "runtime/api/abilities/spilling.h"
#include "runtime/api/transform.h"

namespace inlet::hudi {
namespace {

/// A merge-on-read table is chosen for cheap commits, so new keys rewrite no larger base file.
constexpr int64_t kLargestRewriteBytes = int64_t{32} << 20;

/// Whether task 0 gets every row, since one index must see them all.
bool HasOneWriter(const SinkSettings& settings, const KeyConfig& keys) {
  if (settings.needs_no_router() || keys.buckets > 0) return false;
  return keys.partition_fields.empty() ||
         (settings.writing.global_index && !settings.writing.appends);
}

class TaskWriter : public SinkWriter, public SupportsRowTags, public SupportsSpilling {
 public:
  /// `writer` is null in a task that gets no rows.
  TaskWriter(const SinkSettings& settings, const WriteContext& context, RowCheck check,
             std::unique_ptr<TableWriter> writer)
      : settings_(settings),
        context_(context),
        table_(settings.table.name.ToString()),
        check_(std::move(check)),
        writer_(std::move(writer)) {}

  Status Check(const BatchPtr& batch) override {
    const std::vector<BadRow> bad = check_.Find(*batch);
    if (bad.empty()) return Status::OK();
    return MarkBadRow(Error("table {} cannot take its row: {}", table_, bad.front().error));
  }

  Status Write(const BatchPtr& batch) override {
    rows_ += batch->num_rows();
    return writer_->Write(batch);
  }

  Result<Json> Flush(const Barrier& barrier) override {
    if (!writer_) return Json();
    const BarrierMetadata metadata = barrier.metadata;
    writer_->ApplyPublication(metadata.published);
    if (!sweeps_.empty()) ARROW_RETURN_NOT_OK(SweepRows(std::exchange(sweeps_, {})));
    if (metadata.relists) ARROW_RETURN_NOT_OK(writer_->Relist());
    if (rows_ == 0) return Json();
    ARROW_ASSIGN_OR_RAISE(std::vector<WriteStat> stats, writer_->Flush(metadata.instant));
    return Json(FlushReport{std::exchange(rows_, 0), std::move(stats)});
  }

  Status SpillExcess() override { return writer_ ? writer_->SpillExcess() : Status::OK(); }

  void ExpectSweep() override {
    if (writer_) writer_->OverwriteUntilSweep();
  }

  void SetTag(RowTag tag) override {
    if (writer_) writer_->SetTag(tag);
  }

  void ScheduleSweeps(std::vector<Sweep> sweeps) override { sweeps_ = std::move(sweeps); }

 private:
  Status SweepRows(const std::vector<Sweep>& sweeps) {
    const auto is_stale = [&](RowTag tag) {
      return std::ranges::any_of(sweeps, [&](const Sweep& sweep) { return sweep.Deletes(tag); });
    };
    const std::unique_ptr<Router> router = MakeTaskRouter(settings_, context_.task_count);
    const auto share = [&](const BatchPtr& rows) -> Result<BatchPtr> {
      ARROW_ASSIGN_OR_RAISE(const std::vector<BatchPtr> shares, router->Route(rows));
      return shares[context_.task_index];
    };
    ARROW_ASSIGN_OR_RAISE(const int64_t deleted, writer_->Sweep(is_stale, share));
    if (deleted > 0) {
      LogInfo("table {}: deleting {} that the source no longer has", table_, Count(deleted, "row"));
    }
    rows_ += deleted;
    return Status::OK();
  }

  const SinkSettings settings_;
  const WriteContext context_;
  const std::string table_;
  RowCheck check_;
  const std::unique_ptr<TableWriter> writer_;
  std::vector<Sweep> sweeps_;
  /// Since the last Flush.
  int64_t rows_ = 0;
};

class TaskRouter : public Router {
 public:
  TaskRouter(const SinkSettings& settings, int task_count)
      : task_count_(task_count), opened_(Open(settings)) {}

  Result<std::vector<BatchPtr>> Route(const BatchPtr& batch) override {
    ARROW_RETURN_NOT_OK(opened_);
    if (by_group_) return by_group_->Route(batch);
    std::vector<BatchPtr> shares(task_count_);
    shares.front() = batch;
    return shares;
  }

 private:
  Status Open(const SinkSettings& settings) {
    ARROW_ASSIGN_OR_RAISE(const WriteLayout layout, settings.ResolveLayout());
    if (HasOneWriter(settings, layout.keys)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(by_group_, RowRouter::Make(layout.keys, settings.table.columns,
                                                     layout.schema.fields(), task_count_));
    return Status::OK();
  }

  const int task_count_;
  std::optional<RowRouter> by_group_;
  const Status opened_;
};

}  // namespace

Result<std::unique_ptr<SinkWriter>> MakeTaskWriter(const SinkSettings& settings,
                                                   const WriteContext& context) {
  ARROW_ASSIGN_OR_RAISE(const WriteLayout layout, settings.ResolveLayout());
  const bool has_logs = layout.table.config.type == TableType::kMergeOnRead;
  ARROW_ASSIGN_OR_RAISE(RowCheck check, RowCheck::Make(layout.keys, settings.table.columns,
                                                       has_logs && layout.schema.has_operation()));
  check.RequireColumns(settings.table.columns, layout.schema.fields());
  ARROW_ASSIGN_OR_RAISE(PartitionCheck partitions, PartitionCheck::Make(settings, layout));
  check.AddPathCheck(std::move(partitions));
  const int writers = HasOneWriter(settings, layout.keys) ? 1 : context.task_count;
  std::unique_ptr<TableWriter> writer;
  if (context.task_index < writers) {
    ARROW_ASSIGN_OR_RAISE(const WriterClaim claim,
                          WriterClaim::Find(layout.table, context.attempt));
    WriteConfig config = settings.writing;
    config.table = layout.table;
    config.schema = layout.schema;
    config.keys = layout.keys;
    config.overwrites_stored = layout.overwrites_stored;
    config.later_row_wins = layout.later_row_wins;
    if (config.rewrites_for_new_keys() && !settings.table.Sets(option::kSmallFileBytes)) {
      config.small_file_bytes = std::min(config.small_file_bytes, kLargestRewriteBytes);
    }
    // As in Flink, an insert into a merge-on-read table always starts new files.
    config.appends_to_small_files = config.appends_to_small_files && !has_logs;
    config.staging_uri = claim.staging_uri();
    config.task = context.task_index;
    config.task_count = writers;
    config.attempt = claim.number();
    config.threads = (settings.WriteThreads(context.task_count) + writers - 1) / writers;
    config.memory = context.memory;
    // A task flushes its sinks one after another, so only the other tasks flush at the same time.
    config.memory_bytes =
        CapacityOf(context.memory) / 2 / std::min(writers, context.local_task_count);
    config.base_file.row_group_bytes =
        std::min(config.base_file.row_group_bytes, config.memory_bytes / 4 / config.threads);
    ARROW_ASSIGN_OR_RAISE(writer, TableWriter::Open(std::move(config)));
  }
  return std::make_unique<TaskWriter>(settings, context, std::move(check), std::move(writer));
}

std::unique_ptr<Router> MakeTaskRouter(const SinkSettings& settings, int task_count) {
  return std::make_unique<TaskRouter>(settings, task_count);
}

}  // namespace inlet::hudi
