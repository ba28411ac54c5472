#include "hudi/write/table_writer.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <set>
#include <thread>
#include <unordered_set>

#include "base/exceptions.h"
#include "hudi/read/row_stream.h"
#include "hudi/services/publication.h"
#include "hudi/timeline/kept_changes.h"
#include "hudi/write/group_writer.h"
#include "hudi/write/index_loader.h"
#include "hudi/write/key_inference.h"
#include "hudi/write/keys/row_check.h"
#include "hudi/write/keys/row_router.h"
#include "hudi/write/upsert_resolver.h"
#include "storage/uri.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet::hudi {
namespace {

constexpr size_t kMostPartitionsInCommit = 50'000;

/// Calls `work` with each number below `count`, on this thread and others, until one fails.
Status RunOnThreads(size_t count, int threads, const std::function<Status(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::vector<Status> outcomes(threads);
  const auto run = [&](Status* outcome) {
    for (size_t item = next++; item < count; item = next++) {
      *outcome = CatchExceptions([&] { return work(item); });
      if (!outcome->ok()) next = count;
    }
  };
  {
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads; ++thread) others.emplace_back(run, &outcomes[thread]);
    run(outcomes.data());
  }
  for (const Status& outcome : outcomes) ARROW_RETURN_NOT_OK(outcome);
  return Status::OK();
}

bool IsBaseFile(const WriteStat& stat) { return stat.path.ends_with(".parquet"); }

class StagingWriter final : public TableWriter {
 public:
  /// `table` refers to `config`.
  StagingWriter(std::unique_ptr<WriteConfig> config, StoredTable table, RecordKeys keys,
                PartitionPaths paths)
      : config_(std::move(config)),
        table_(std::move(table)),
        keys_(std::move(keys)),
        paths_(std::move(paths)),
        groups_(*config_),
        memory_(config_->memory, MemoryReservation::Kind::kSpillable),
        // Rows go to disk in large pieces and keys one by one, so the index has first call.
        index_(!config_->global_index, [this] { return Reserve() / 4 * 3; }),
        loader_(*config_, table_, &paths_, &groups_, &index_),
        resolver_(*config_, &groups_, &index_, &changes_) {}

  Status Write(const BatchPtr& declared) override {
    if (declared->num_rows() == 0) return Status::OK();
    if (!keys_.FindKeyless(*declared).empty()) return Error("{}", keys_.KeylessError());
    ARROW_ASSIGN_OR_RAISE(const BatchPtr data, config_->schema.Adapt(*declared));
    ARROW_ASSIGN_OR_RAISE(const KeyedRows rows, Describe(*declared, *data));
    ARROW_RETURN_NOT_OK(CountPartitions(rows.partitions));
    if (config_->appends) {
      ARROW_RETURN_NOT_OK(Append(rows));
    } else {
      if (!std::exchange(has_guessed_row_bytes_, true)) {
        ARROW_RETURN_NOT_OK(GuessRowBytes(*data, *rows.keys));
      }
      ARROW_RETURN_NOT_OK(loader_.LoadFor(rows.partitions, rows.buckets));
      ARROW_RETURN_NOT_OK(LoadAmbiguousBuckets(rows));
      ARROW_RETURN_NOT_OK(resolver_.Resolve(rows));
    }
    ARROW_RETURN_NOT_OK(changes_.TakeBatch(data, rows.keys));
    return SpillExcess();
  }

  Status SpillExcess() override {
    ARROW_RETURN_NOT_OK(index_.SpillExcess());
    if (commit_keys_) ARROW_RETURN_NOT_OK(commit_keys_->SpillExcess());
    const int64_t allowance = Reserve();
    ARROW_RETURN_NOT_OK(changes_.ShrinkTo(std::max(allowance - KeyBytes(), allowance / 4)));
    Reserve();
    return Status::OK();
  }

  void ApplyPublication(const Publication& publication) override {
    table_.ApplyPublication(publication);
    for (const Commit& commit : publication.commits) {
      if (commit.action == Action::kCompaction) Measure(commit.metadata.stats);
    }
  }

  Status Relist() override {
    ARROW_ASSIGN_OR_RAISE(table_, StoredTable::Load(*config_));
    for (FileGroups::Group& group : groups_.all()) {
      const FileGroup* files = table_.view().Find(paths_.path(group.partition), group.file_id);
      group.has_pending_clustering = files != nullptr && !files->pending_clustering.empty();
    }
    return Status::OK();
  }

  void SetTag(uint64_t tag) override { changes_.SetTag(tag); }

  void OverwriteUntilSweep() override { resolver_.BeginOverwriting(); }

  Result<int64_t> Sweep(const std::function<bool(uint64_t)>& is_stale,
                        const Share& share) override {
    resolver_.EndOverwriting();
    Fields columns = config_->declared;
    columns.push_back({std::string(kCommitSeqnoColumn), Type::String()});
    int64_t deleted = 0;
    for (const FileSlice& slice : table_.view().Snapshot()) {
      ARROW_ASSIGN_OR_RAISE(const RowStream stream, table_.Merged(slice, columns));
      while (true) {
        ARROW_ASSIGN_OR_RAISE(BatchPtr rows, stream->Next());
        if (rows == nullptr) break;
        const arrow::StringArray numbers(rows->column_data().back());
        std::vector<uint8_t> is_old;
        for (const auto& number : numbers)
          is_old.push_back(is_stale(TagOfRow(number.value_or(""))));
        ARROW_ASSIGN_OR_RAISE(rows, KeepRows(*rows, rows->num_columns() - 1, is_old));
        if (rows->num_rows() == 0) continue;
        ARROW_ASSIGN_OR_RAISE(rows, share(rows));
        if (rows != nullptr) ARROW_RETURN_NOT_OK(DeleteUnchanged(*rows, deleted));
      }
    }
    return deleted;
  }

  Result<std::vector<WriteStat>> Flush(const std::string& instant) override {
    ARROW_ASSIGN_OR_RAISE(const std::vector<uint32_t> changed, changes_.Finish());
    const int threads = static_cast<int>(std::clamp<size_t>(changed.size(), 1, config_->threads));
    FlushContext context{.config = *config_,
                         .table = table_,
                         .changes = changes_,
                         .instant = instant,
                         .threads = threads};
    std::vector<std::vector<WriteStat>> written(changed.size());
    ARROW_RETURN_NOT_OK(RunOnThreads(changed.size(), threads, [&](size_t i) {
      return WriteFiles(context, changed[i]).Value(&written[i]);
    }));

    std::vector<WriteStat> stats;
    std::set<std::string> folders;
    for (size_t i = 0; i < changed.size(); ++i) {
      if (!config_->appends && !written[i].empty()) groups_[changed[i]].is_stored = true;
      for (WriteStat& stat : written[i]) {
        folders.insert(ParentUri(stat.staged_uri));
        stats.push_back(std::move(stat));
      }
    }
    if (context.has_change_logs) folders.insert(KeptChangesFolder(config_->table, instant));
    for (const std::string& folder : folders) {
      ARROW_RETURN_NOT_OK(config_->table.storage->SyncDirectory(folder));
    }
    Measure(stats);
    changes_.Clear();
    groups_.EndCommit();
    commit_keys_.reset();
    commit_partitions_.clear();
    has_guessed_row_bytes_ = false;
    Reserve();
    return stats;
  }

 private:
  int64_t KeyBytes() const {
    return index_.resident_bytes() + (commit_keys_ ? commit_keys_->resident_bytes() : 0);
  }

  /// Reserves what the writer holds now, and returns how much it may hold.
  int64_t Reserve() {
    memory_.Resize(KeyBytes() + changes_.resident_bytes());
    return config_->memory != nullptr ? memory_.allowance() : config_->memory_bytes;
  }

  Status DeleteUnchanged(const arrow::RecordBatch& stored, int64_t& deleted) {
    const std::vector<uint32_t> partitions = paths_.Find(stored);
    ARROW_RETURN_NOT_OK(loader_.LoadFor(partitions, keys_.Buckets(stored)));
    ARROW_ASSIGN_OR_RAISE(const auto keys, keys_.Keys(stored));
    std::vector<uint8_t> is_unchanged;
    for (int64_t row = 0; row < stored.num_rows(); ++row) {
      ARROW_ASSIGN_OR_RAISE(const bool has_changed, resolver_.HasChanged(index_.KeyIn(
                                                        partitions[row], keys->GetView(row))));
      is_unchanged.push_back(!has_changed);
    }
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, FilterRows(stored, is_unchanged));
    ARROW_ASSIGN_OR_RAISE(rows,
                          WithRowKinds(*rows, std::vector(rows->num_rows(), RowKind::kDelete)));
    deleted += rows->num_rows();
    return Write(rows);
  }

  /// The old row of an update is a delete unless the next row replaces it. The new row may have
  /// another key, or be in another partition, and so perhaps with another writer.
  void DeleteOldRowsThatStay(KeyedRows* rows) const {
    std::vector<RowKind>& kinds = rows->kinds;
    for (int64_t row = 0; row < std::ssize(kinds); ++row) {
      if (kinds[row] != RowKind::kUpdateBefore) continue;
      const bool is_replaced =
          row + 1 < std::ssize(kinds) && kinds[row + 1] == RowKind::kUpdateAfter &&
          rows->keys->GetView(row) == rows->keys->GetView(row + 1) &&
          (config_->global_index || rows->partitions[row] == rows->partitions[row + 1]);
      if (!is_replaced) kinds[row] = RowKind::kDelete;
    }
  }

  Status Append(const KeyedRows& rows) {
    if (config_->precombines && !commit_keys_)
      commit_keys_.emplace(true, [this] { return Reserve() / 2; });
    KeyIndex::Entry entry;
    for (int64_t row = 0; row < std::ssize(rows.kinds); ++row) {
      const uint64_t change = changes_.Add(row, rows.partitions[row], {});
      if (!commit_keys_) continue;
      const IndexKey key = commit_keys_->KeyIn(rows.partitions[row], rows.keys->GetView(row));
      ARROW_RETURN_NOT_OK(commit_keys_->Find(key, &entry));
      const bool loses = rows.OrderingAt(row) < entry.ordering();
      if (entry.found()) changes_.Supersede(loses ? change : entry.state.change);
      if (loses) continue;
      entry.state.change = change;
      ARROW_RETURN_NOT_OK(commit_keys_->Put(key, &entry, rows.OrderingAt(row)));
    }
    return Status::OK();
  }

  Status LoadAmbiguousBuckets(const KeyedRows& rows) {
    for (int64_t row = 0; row < std::ssize(rows.kinds) && config_->keys.buckets > 0; ++row) {
      if (!keys_.HasAmbiguousBucket(rows.keys->GetView(row))) continue;
      ARROW_RETURN_NOT_OK(loader_.LoadEveryBucket(rows.partitions[row]));
    }
    return Status::OK();
  }

  Status CountPartitions(const std::vector<uint32_t>& partitions) {
    for (size_t row = 0; row < partitions.size(); ++row) {
      if (row == 0 || partitions[row] != partitions[row - 1])
        commit_partitions_.insert(partitions[row]);
    }
    if (commit_partitions_.size() <= kMostPartitionsInCommit) return Status::OK();
    return Error(
        "the Hudi table at {} got rows for more than {} in one checkpoint, such as '{}'; check "
        "that "
        "the query's columns are in the table's order, and that no partition key is close to "
        "unique",
        config_->table.uri, Count(kMostPartitionsInCommit, "partition"),
        Excerpt(paths_.path(partitions.back())));
  }

  /// Another program may have put a key into a bucket that Inlet does not send it to.
  Status CheckOwnsBucket(const FileGroups::Group& group) const {
    if (config_->keys.buckets == 0 || config_->task_count == 1) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const uint32_t bucket, BucketOf(group.file_id, config_->keys.buckets));
    const std::string& partition = paths_.path(group.partition);
    if (TaskOfBucket(partition, bucket, config_->task_count) == config_->task) return Status::OK();
    return Error(
        "a key with ':' or ',' is stored in bucket {} of '{}', where another release has hashed "
        "it, and only a single task can change it there; SET 'parallelism.default' = '1'",
        bucket, config_->table.PartitionUri(partition));
  }

  Result<KeyedRows> Describe(const arrow::RecordBatch& declared, const arrow::RecordBatch& data) {
    KeyedRows rows{.partitions = paths_.Find(declared), .buckets = keys_.Buckets(declared)};
    ARROW_ASSIGN_OR_RAISE(rows.keys, keys_.Keys(declared));
    rows.kinds.resize(data.num_rows());
    if (const RowKind* kinds = FindRowKinds(declared)) {
      std::copy_n(kinds, rows.kinds.size(), rows.kinds.begin());
    }
    if (!config_->appends) {
      DeleteOldRowsThatStay(&rows);
      ApplyDeletedFlag(data, &rows.kinds);
    }
    if (!config_->appends || config_->precombines) {
      rows.ordering_column = data.GetColumnByName(config_->keys.ordering_field);
    }
    if (rows.ordering_column != nullptr) {
      ARROW_ASSIGN_OR_RAISE(rows.ordering, EncodeOrdering({rows.ordering_column}));
    }
    ARROW_RETURN_NOT_OK(CheckRows(rows));
    ARROW_RETURN_NOT_OK(CheckRequiredColumns(data, rows.kinds));
    return rows;
  }

  /// Hudi takes a row whose `_hoodie_is_deleted` is true as a delete.
  static void ApplyDeletedFlag(const arrow::RecordBatch& data, std::vector<RowKind>* kinds) {
    const ArrayPtr column = data.GetColumnByName(std::string(kDeletedFlagColumn));
    if (column == nullptr || column->type_id() != arrow::Type::BOOL) return;
    const auto& flags = static_cast<const arrow::BooleanArray&>(*column);
    for (int64_t row = 0; row < flags.length(); ++row) {
      const bool deletes = flags.IsValid(row) && flags.Value(row);
      if (deletes && (*kinds)[row] != RowKind::kUpdateBefore) (*kinds)[row] = RowKind::kDelete;
    }
  }

  Status CheckRows(const KeyedRows& rows) const {
    const bool deletes_are_rows = config_->logs_every_change();
    const bool has_nulls = rows.ordering != nullptr && rows.ordering_column->null_count() > 0;
    for (int64_t row = 0; row < std::ssize(rows.kinds); ++row) {
      const RowKind kind = rows.kinds[row];
      const bool is_stored = Adds(kind);
      if (config_->appends && kind != RowKind::kInsert) {
        return Error("append mode takes no updates or deletes; set 'write.operation' = 'upsert'");
      }
      if (has_nulls && rows.LacksOrdering(row) &&
          (is_stored || (deletes_are_rows && kind == RowKind::kDelete))) {
        return Error("{}", NullOrderingError(config_->keys.ordering_field));
      }
      const std::string& path_error = paths_.error(rows.partitions[row]);
      if (is_stored && !path_error.empty()) return Error("{}", path_error);
    }
    return Status::OK();
  }

  /// A delete or an old row needs only its key, unless it is logged as a row.
  Status CheckRequiredColumns(const arrow::RecordBatch& data,
                              const std::vector<RowKind>& kinds) const {
    for (int index = 0; index < data.num_columns(); ++index) {
      const Field& field = config_->schema.fields()[index];
      const ArrayPtr column = data.column(index);
      if (field.type.nullable || column->null_count() == 0) continue;
      for (int64_t row = 0; row < data.num_rows(); ++row) {
        const bool is_new = Adds(kinds[row]);
        if (column->IsValid(row) || !(is_new || config_->logs_every_change())) continue;
        return Error("{}", NullColumnError(field.name));
      }
    }
    return Status::OK();
  }

  Status GuessRowBytes(const arrow::RecordBatch& data, const arrow::StringArray& keys) {
    // The sequence number, and the key's bits in the Bloom filter.
    constexpr double kMetaBytes = 24;
    ARROW_ASSIGN_OR_RAISE(const int64_t bytes, arrow::util::ReferencedBufferSize(data));
    groups_.GuessRowBytes(kMetaBytes + static_cast<double>(bytes + keys.total_values_length()) /
                                           static_cast<double>(data.num_rows()));
    return Status::OK();
  }

  Result<std::vector<WriteStat>> WriteFiles(FlushContext& context, uint32_t number) {
    if (config_->appends) return AppendToPartition(context, number, paths_.path(number));
    const FileGroups::Group& group = groups_[number];
    ARROW_RETURN_NOT_OK(CheckOwnsBucket(group));
    return WriteGroup(context, index_, number, group,
                      {paths_.path(group.partition), group.file_id});
  }

  void Measure(const std::vector<WriteStat>& stats) {
    for (const WriteStat& stat : stats) {
      const auto group = groups_.Find(paths_.Number(stat.partition), stat.file_id);
      if (group && IsBaseFile(stat)) groups_.Measure(*group, stat.writes, stat.file_bytes);
    }
  }

  std::unique_ptr<const WriteConfig> config_;
  StoredTable table_;
  RecordKeys keys_;
  PartitionPaths paths_;
  FileGroups groups_;
  MemoryReservation memory_;
  KeyIndex index_;
  ChangeBuffer changes_;
  IndexLoader loader_;
  UpsertResolver resolver_;
  /// The keys of this commit, in an append that precombines.
  std::optional<KeyIndex> commit_keys_;
  std::unordered_set<uint32_t> commit_partitions_;
  bool has_guessed_row_bytes_ = false;
};

}  // namespace

Result<std::unique_ptr<TableWriter>> TableWriter::Open(WriteConfig given) {
  auto config = std::make_unique<WriteConfig>(std::move(given));
  if (config->keys.buckets > 0) config->appends = config->global_index = false;
  config->threads = std::max(config->threads, 1);
  if (!config->appends && config->keys.key_fields.empty()) {
    return Error("an upsert needs a record key; add a PRIMARY KEY");
  }
  ARROW_RETURN_NOT_OK(RowCheck::Make(config->keys, config->declared, false));

  ARROW_ASSIGN_OR_RAISE(StoredTable table, StoredTable::Load(*config));
  Result<KeyConfig> stored_form = InferKeyConfig(*config, table);
  ARROW_RETURN_NOT_OK(WithContext(stored_form.status(), config->table.uri));
  config->keys = stored_form.MoveValueUnsafe();
  const Fields& stored = config->schema.fields();
  ARROW_ASSIGN_OR_RAISE(auto keys, RecordKeys::Make(config->keys, config->declared, stored));
  ARROW_ASSIGN_OR_RAISE(auto paths, PartitionPaths::Make(config->keys, config->declared, stored));
  return std::make_unique<StagingWriter>(std::move(config), std::move(table), std::move(keys),
                                         std::move(paths));
}

}  // namespace inlet::hudi
