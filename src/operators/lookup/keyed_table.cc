#include <arrow/api.h>

#include <algorithm>

#include "operators/keyed/row_buffer.h"
#include "operators/lookup/answer_cache.h"
#include "operators/lookup/lookup_table.h"
#include "types/take.h"

namespace inlet {
namespace {

/// Returns each key once, but for those with a NULL, which match nothing.
Result<BatchPtr> DistinctKeys(const arrow::RecordBatch& keys) {
  KeyTable distinct;
  ARROW_ASSIGN_OR_RAISE(const std::vector<Slot> slots,
                        distinct.Add(keys.columns(), keys.num_rows()));
  std::vector<uint8_t> is_seen(distinct.size());
  std::vector<int32_t> firsts;
  for (int32_t row = 0; row < keys.num_rows(); ++row) {
    if (std::exchange(is_seen[slots[row]], 1) == 0 && !HasNull(keys.columns(), row))
      firsts.push_back(row);
  }
  return TakeRows(keys, firsts);
}

/// A keyed table asks the connector for the distinct keys of a batch that its cache lacks.
class KeyedTable : public LookupTable {
 public:
  KeyedTable(LookedUpTable table, std::unique_ptr<LookupReader> reader,
             const OperatorContext& context)
      : table_(std::move(table)),
        reader_(std::move(reader)),
        clock_(*context.clock),
        cached_rows_(table_.JoinedColumns(), /*is_changelog=*/false) {
    if (const auto& limits = std::get<KeyedLookup>(table_.lookup).cache)
      cache_.emplace(*limits, context.memory);
  }

  Result<std::shared_ptr<const JoinTable>> Find(const arrow::RecordBatch& keys,
                                                Misses misses) override {
    auto found = std::make_shared<JoinTable>();
    ARROW_ASSIGN_OR_RAISE(BatchPtr wanted, DistinctKeys(keys));
    if (cache_) {
      ARROW_ASSIGN_OR_RAISE(wanted, AnswerFromCache(wanted, misses, *found));
    }
    if (wanted->num_rows() > 0) ARROW_RETURN_NOT_OK(Ask(wanted, *found));
    ARROW_RETURN_NOT_OK(found->Finish());
    return found;
  }

 private:
  /// Returns the keys that are left to ask for.
  Result<BatchPtr> AnswerFromCache(const BatchPtr& keys, Misses misses, JoinTable& found) {
    const EncodedKeys encoded = EncodeKeys(keys->columns(), keys->num_rows());
    const int64_t now = clock_.WallMillis();
    std::vector<int32_t> unknown;
    for (int32_t key = 0; key < encoded.rows; ++key) {
      const AnswerCache::Rows* rows = cache_->Find(encoded[key], now);
      if (rows == nullptr || (rows->empty() && misses == Misses::kDoubted)) {
        unknown.push_back(key);
        continue;
      }
      for (const std::string& row : *rows) cached_rows_.Add(RowKind::kInsert, encoded[key], row);
    }
    if (cached_rows_.rows() > 0) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, cached_rows_.Take());
      ARROW_RETURN_NOT_OK(
          found.Add(MakeBatch(rows->num_rows(), rows->columns()), table_.KeyPositions()));
    }
    return SelectRows(keys, unknown);
  }

  // A row goes under the key that was asked for, which its own need not equal byte for byte.
  Status Ask(const BatchPtr& keys, JoinTable& found) {
    ARROW_ASSIGN_OR_RAISE(const LookupMatches matches, reader_->Find(keys));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr row_keys, TakeRows(*keys, matches.key_of_row));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, table_.Prepare(*matches.rows, row_keys->columns()));
    if (cache_) ARROW_RETURN_NOT_OK(Remember(*keys, *rows));
    return rows->num_rows() > 0 ? found.Add(rows, table_.KeyPositions()) : Status::OK();
  }

  Status Remember(const arrow::RecordBatch& keys, const arrow::RecordBatch& rows) {
    KeyTable asked;
    ARROW_ASSIGN_OR_RAISE(const std::vector<Slot> slots,
                          asked.Add(keys.columns(), keys.num_rows()));
    const std::vector<Slot> owners =
        asked.Find(ColumnsAt(rows, table_.KeyPositions()), rows.num_rows());
    const EncodedKeys values = EncodeKeys(
        {rows.columns().begin() + keys.num_columns(), rows.columns().end()}, rows.num_rows());
    std::vector<AnswerCache::Rows> answers(slots.size());
    for (int64_t row = 0; row < values.rows; ++row) answers[owners[row]].emplace_back(values[row]);
    const EncodedKeys encoded = EncodeKeys(keys.columns(), keys.num_rows());
    const int64_t now = clock_.WallMillis();
    for (int64_t key = 0; key < encoded.rows; ++key)
      cache_->Put(encoded[key], std::move(answers[slots[key]]), now);
    return Status::OK();
  }

  const LookedUpTable table_;
  const std::unique_ptr<LookupReader> reader_;
  const Clock& clock_;
  std::optional<AnswerCache> cache_;
  RowBuffer cached_rows_;
};

}  // namespace

LookupTableFactory MakeKeyedTable(LookedUpTable table) {
  return [table = std::move(table)](
             const OperatorContext& context) -> Result<std::unique_ptr<LookupTable>> {
    ARROW_ASSIGN_OR_RAISE(auto reader, std::get<KeyedLookup>(table.lookup).source->MakeReader());
    return std::make_unique<KeyedTable>(table, std::move(reader), context);
  };
}

}  // namespace inlet
