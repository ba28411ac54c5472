#include <arrow/api.h>

#include "base/log.h"
#include "base/memory_budget.h"
#include "base/mutex.h"
#include "base/text.h"
#include "operators/lookup/lookup_table.h"

namespace inlet {
namespace {

/// A table copy holds all rows of a table as of one load.
struct TableCopy {
  JoinTable rows;
  MemoryReservation memory;
};

/// A table load reads one copy, a batch at a time.
class TableLoad {
 public:
  TableLoad(const LookedUpTable& table, const OperatorContext& context)
      : table_(table),
        source_(*std::get<ReloadedLookup>(table.lookup).source),
        context_{.batch_rows = context.batch_rows, .memory = context.memory},
        copy_(std::make_shared<TableCopy>(
            JoinTable(), MemoryReservation(context.memory, MemoryReservation::Kind::kPinned))) {}

  /// Returns the rows once all are read, and null before that.
  Result<std::shared_ptr<const JoinTable>> Step() {
    constexpr Duration kPatience(20);
    if (!reader_) {
      ARROW_ASSIGN_OR_RAISE(enumerator_, source_.MakeEnumerator(context_));
      ARROW_ASSIGN_OR_RAISE(const auto splits, enumerator_->Discover({}, /*from_start=*/true));
      if (splits.empty()) return Finish();
      ARROW_ASSIGN_OR_RAISE(reader_, source_.MakeReader(context_));
      ARROW_RETURN_NOT_OK(reader_->AddSplits(splits));
    }
    if (reader_->drained()) return Finish();
    ARROW_ASSIGN_OR_RAISE(const std::optional<SplitBatch> batch, reader_->Read(kPatience));
    if (batch) ARROW_RETURN_NOT_OK(Add(batch->decoded));
    return nullptr;
  }

 private:
  Status Add(const DecodedBatch& batch) {
    for (const RejectedRecord& record : batch.rejected) ARROW_RETURN_NOT_OK(Skip(record));
    if (!batch.rows || batch.rows->num_rows() == 0) return Status::OK();
    arrow::ArrayVector keys;
    for (const ExpressionPtr& key : table_.keys) keys.push_back(batch.rows->column(key->column()));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, table_.Prepare(*batch.rows, keys));
    if (rows->num_rows() > 0) ARROW_RETURN_NOT_OK(copy_->rows.Add(rows, table_.KeyPositions()));
    copy_->memory.Resize(copy_->rows.memory_bytes());
    if (copy_->memory.bytes() <= CapacityOf(context_.memory) / 2) return Status::OK();
    return Error(
        "looked-up table {} does not fit into memory: its first {} take {}. Raise "
        "'inlet.memory.limit', or join it without FOR SYSTEM_TIME AS OF, which keeps it on disk",
        table_.name, Count(copy_->rows.rows().size(), "row"), FormatBytes(copy_->memory.bytes()));
  }

  Status Skip(const RejectedRecord& record) {
    const std::string fault = fmt::format("{}:{}: {}", record.origin, record.offset, record.error);
    const SourceTraits traits = source_.traits();
    if (!traits.skips_bad_records) {
      return Error("looked-up table {} has a bad record at {}; mend it{}", table_.name, fault,
                   traits.skip_hint.empty() ? "" : ", or skip it with " + traits.skip_hint);
    }
    if (skipped_++ == 0) first_skipped_ = fault;
    return Status::OK();
  }

  Result<std::shared_ptr<const JoinTable>> Finish() {
    ARROW_RETURN_NOT_OK(copy_->rows.Finish());
    copy_->memory.Resize(copy_->rows.memory_bytes());
    if (skipped_ > 0) {
      LogWarning("skipped {} of looked-up table {}, the first at {}", Count(skipped_, "bad record"),
                 table_.name, first_skipped_);
    }
    return std::shared_ptr<const JoinTable>(copy_, &copy_->rows);
  }

  const LookedUpTable& table_;
  const Source& source_;
  const ReadContext context_;
  const std::shared_ptr<TableCopy> copy_;
  std::unique_ptr<SplitEnumerator> enumerator_;
  std::unique_ptr<SourceReader> reader_;
  int64_t skipped_ = 0;
  std::string first_skipped_;
};

/// A shared table is the one copy that the tasks of a process use. While it is loaded, each task
/// that needs it reads the next batch.
class SharedTable {
 public:
  explicit SharedTable(LookedUpTable table) : table_(std::move(table)) {}

  Result<std::shared_ptr<const JoinTable>> Current(const OperatorContext& context) {
    const MutexLock lock(mutex_);
    const Duration interval = std::get<ReloadedLookup>(table_.lookup).reload_interval;
    if (rows_ && Duration(context.clock->WallMillis() - loaded_at_) < interval) return rows_;
    rows_ = nullptr;
    if (!load_) load_.emplace(table_, context);
    const Status status = load_->Step().Value(&rows_);
    if (rows_ || !status.ok()) load_.reset();
    ARROW_RETURN_NOT_OK(status);
    if (rows_) NoteLoad(context.clock->WallMillis());
    return rows_;
  }

 private:
  // An empty dimension is the usual reason for a join that gives nothing.
  void NoteLoad(int64_t now) REQUIRES(mutex_) {
    loaded_at_ = now;
    const bool is_empty = rows_->rows().size() == 0;
    if (std::exchange(was_empty_, is_empty) || !is_empty) return;
    LogWarning("looked-up table {} has no rows for the join; it is read again in {}", table_.name,
               FormatDuration(std::get<ReloadedLookup>(table_.lookup).reload_interval));
  }

  const LookedUpTable table_;
  Mutex mutex_;
  std::optional<TableLoad> load_ GUARDED_BY(mutex_);
  std::shared_ptr<const JoinTable> rows_ GUARDED_BY(mutex_);
  int64_t loaded_at_ GUARDED_BY(mutex_) = 0;
  bool was_empty_ GUARDED_BY(mutex_) = false;
};

class ReloadedTable : public LookupTable {
 public:
  ReloadedTable(std::shared_ptr<SharedTable> shared, const OperatorContext& context)
      : shared_(std::move(shared)), context_(context) {}

  Result<std::shared_ptr<const JoinTable>> Find(const arrow::RecordBatch&, Misses) override {
    return shared_->Current(context_);
  }

 private:
  const std::shared_ptr<SharedTable> shared_;
  const OperatorContext context_;
};

/// A meeting point lets the tasks of an attempt find their shared table, which goes with the last.
struct MeetingPoint {
  Mutex mutex;
  std::weak_ptr<SharedTable> shared GUARDED_BY(mutex);
};

}  // namespace

LookupTableFactory MakeReloadedTable(LookedUpTable table) {
  return [table = std::move(table), point = std::make_shared<MeetingPoint>()](
             const OperatorContext& context) -> Result<std::unique_ptr<LookupTable>> {
    const MutexLock lock(point->mutex);
    std::shared_ptr<SharedTable> shared = point->shared.lock();
    if (!shared) point->shared = shared = std::make_shared<SharedTable>(table);
    return std::make_unique<ReloadedTable>(std::move(shared), context);
  };
}

}  // namespace inlet
