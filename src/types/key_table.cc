// A batch is looked up in two passes: by hash alone, and then by comparing each key with that of
// its slot. Neither pass waits for one row's cache miss before it starts on the next row.
#include "types/key_table.h"

#include <arrow/api.h>

#include <bit>
#include <numeric>

#include "types/key_hash.h"

namespace inlet {
namespace {

constexpr int64_t kBucketPrefetchRows = 16;

enum class KeyForm {
  /// One column of up to 8 bytes, stored as it is. Its hash is as good as its value.
  kWord,
  /// One column of strings, stored as they are.
  kString,
  kEncoded,
};

KeyForm KeyFormOf(const arrow::DataTypeVector& types) {
  if (types.size() != 1) return KeyForm::kEncoded;
  if (arrow::is_binary_like(types[0]->id())) return KeyForm::kString;
  const int width = types[0]->byte_width();
  return width > 0 && width <= 8 ? KeyForm::kWord : KeyForm::kEncoded;
}

template <typename Builder>
Result<arrow::ArrayVector> BuildPlainKeys(Builder builder, const EncodedKeys& keys, Slots slots,
                                          Slot null_slot,
                                          const std::shared_ptr<arrow::DataType>& type) {
  ARROW_RETURN_NOT_OK(builder.Reserve(std::ssize(slots)));
  for (const Slot slot : slots) {
    ARROW_RETURN_NOT_OK(slot == null_slot ? builder.AppendNull() : builder.Append(keys[slot]));
  }
  ARROW_ASSIGN_OR_RAISE(const auto bytes, builder.Finish());
  ARROW_ASSIGN_OR_RAISE(auto column, bytes->View(type));
  return arrow::ArrayVector{std::move(column)};
}

}  // namespace

/// Batch keys give each row's key as bytes. A single plain column is not encoded, so its NULLs are
/// told apart by is_null.
class KeyTable::BatchKeys {
 public:
  BatchKeys(KeyForm form, const arrow::ArrayVector& columns, int64_t rows) : form_(form) {
    if (form == KeyForm::kEncoded) {
      encoded_ = EncodeKeys(columns, rows);
      return;
    }
    column_ = columns[0].get();
    has_nulls_ = column_->null_count() > 0;
    if (form == KeyForm::kString) return;
    width_ = column_->type()->byte_width();
    words_ = column_->data()->GetValues<char>(1, column_->offset() * width_);
  }

  KeyForm form() const { return form_; }
  bool has_nulls() const { return has_nulls_; }
  bool is_null(int64_t row) const { return has_nulls_ && column_->IsNull(row); }

  std::string_view operator[](int64_t row) const {
    if (form_ == KeyForm::kWord) return {words_ + row * width_, static_cast<size_t>(width_)};
    if (form_ == KeyForm::kEncoded) return encoded_[row];
    return static_cast<const arrow::BinaryArray*>(column_)->GetView(row);
  }

  /// Returns an empty list for keys like these.
  EncodedKeys MakeList() const {
    if (form_ == KeyForm::kWord) return {.width = static_cast<size_t>(width_)};
    if (form_ == KeyForm::kEncoded && encoded_.offsets.empty()) return {.width = encoded_.width};
    return {.offsets = {0}};
  }

 private:
  KeyForm form_;
  EncodedKeys encoded_;
  const arrow::Array* column_ = nullptr;
  bool has_nulls_ = false;
  const char* words_ = nullptr;
  int64_t width_ = 0;
};

template <typename Accepts>
size_t KeyTable::Probe(uint64_t hash, Accepts accepts) const {
  const Bucket* buckets = buckets_.data();
  size_t at = hash >> shift_;
  while (buckets[at].slot != kNoSlot && (buckets[at].hash != hash || !accepts(buckets[at].slot))) {
    at = (at + 1) & (SIZE_MAX >> shift_);
  }
  return at;
}

bool KeyTable::NeedsComparing(const BatchKeys& batch) const {
  return batch.form() != KeyForm::kWord || batch.has_nulls() || null_slot_ != kNoSlot;
}

inline bool KeyTable::HasKey(Slot slot, const BatchKeys& batch, int64_t row) const {
  if (batch.is_null(row)) return slot == null_slot_;
  return slot != null_slot_ && (batch.form() == KeyForm::kWord || keys_[slot] == batch[row]);
}

void KeyTable::Store(const BatchKeys& batch, int64_t row) {
  if (batch.is_null(row)) null_slot_ = static_cast<Slot>(size());
  keys_.Append(batch[row]);
}

void KeyTable::Reserve(int64_t keys) {
  const size_t count = std::bit_ceil(2 * static_cast<size_t>(keys));
  if (count <= buckets_.size()) return;
  const Buckets old = std::exchange(buckets_, Buckets(count));
  shift_ = std::countl_zero(count) + 1;
  for (const Bucket& bucket : old) {
    if (bucket.slot != kNoSlot) buckets_[Probe(bucket.hash, [](Slot) { return false; })] = bucket;
  }
}

Result<std::vector<Slot>> KeyTable::Add(const arrow::ArrayVector& columns, int64_t rows) {
  std::vector<Slot> slots(rows);
  if (rows == 0) return slots;
  if (columns.empty()) {
    keys_.rows = 1;
    return slots;
  }
  if (size() + rows > INT32_MAX) {
    return Error("one task holds about {} distinct keys, its limit; raise the parallelism", size());
  }
  if (size() == 0) {
    for (const auto& column : columns) types_.push_back(column->type());
  }
  const BatchKeys batch(KeyFormOf(types_), columns, rows);
  if (size() == 0) keys_ = batch.MakeList();
  Reserve(size() + rows);

  const std::vector<uint64_t> hashes = HashKeys(columns, rows);
  const auto find_or_add = [&](int64_t row, auto accepts) {
    Bucket& bucket = buckets_[Probe(hashes[row], accepts)];
    if (bucket.slot == kNoSlot) {
      bucket = {hashes[row], static_cast<Slot>(size())};
      Store(batch, row);
    }
    slots[row] = bucket.slot;
  };
  for (int64_t row = 0; row < rows; ++row) {
    if (row + kBucketPrefetchRows < rows) {
      __builtin_prefetch(&buckets_[hashes[row + kBucketPrefetchRows] >> shift_]);
    }
    find_or_add(row, [](Slot) { return true; });
  }
  if (!NeedsComparing(batch)) return slots;
  for (int64_t row = 0; row < rows; ++row) {
    const auto has_key = [&](Slot slot) { return HasKey(slot, batch, row); };
    if (!has_key(slots[row])) find_or_add(row, has_key);
  }
  return slots;
}

std::vector<Slot> KeyTable::Find(const arrow::ArrayVector& columns, int64_t rows) const {
  std::vector<Slot> slots(rows, size() == 0 ? kNoSlot : 0);
  if (size() == 0 || columns.empty()) return slots;
  const std::vector<uint64_t> hashes = HashKeys(columns, rows);
  for (int64_t row = 0; row < rows; ++row) {
    if (row + kBucketPrefetchRows < rows) {
      __builtin_prefetch(&buckets_[hashes[row + kBucketPrefetchRows] >> shift_]);
    }
    slots[row] = buckets_[Probe(hashes[row], [](Slot) { return true; })].slot;
  }
  const BatchKeys batch(KeyFormOf(types_), columns, rows);
  if (!NeedsComparing(batch)) return slots;
  for (int64_t row = 0; row < rows; ++row) {
    const auto has_key = [&](Slot slot) { return HasKey(slot, batch, row); };
    if (slots[row] == kNoSlot || has_key(slots[row])) continue;
    slots[row] = buckets_[Probe(hashes[row], has_key)].slot;
  }
  return slots;
}

Result<arrow::ArrayVector> KeyTable::Keys(Slots slots) const {
  if (types_.empty()) return arrow::ArrayVector();
  const KeyForm form = KeyFormOf(types_);
  if (form == KeyForm::kString) {
    return BuildPlainKeys(arrow::BinaryBuilder(), keys_, slots, null_slot_, types_[0]);
  }
  if (form == KeyForm::kWord) {
    const auto words = arrow::fixed_size_binary(types_[0]->byte_width());
    return BuildPlainKeys(arrow::FixedSizeBinaryBuilder(words), keys_, slots, null_slot_,
                          types_[0]);
  }
  std::string keys;
  for (const Slot slot : slots) keys.append(keys_[slot]);
  return DecodeKeys(types_, keys);
}

int64_t KeyTable::memory_bytes() const {
  return keys_.memory_bytes() + static_cast<int64_t>(buckets_.size() * sizeof(Bucket));
}

std::vector<Slot> SlotRange(int64_t first, int64_t count) {
  std::vector<Slot> slots(count);
  std::iota(slots.begin(), slots.end(), static_cast<Slot>(first));
  return slots;
}

}  // namespace inlet
