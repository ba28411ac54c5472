#include "hudi/read/key_merger.h"

#include <algorithm>
#include <functional>

namespace inlet::hudi {
namespace {

constexpr int kRunBits = 4;
constexpr size_t kRunCount = size_t{1} << kRunBits;
/// By then only a few huge keys can be left, and parting them further would not help.
constexpr int kMaxSpillDepth = 4;
constexpr size_t kFirstSlotCount = 64;
constexpr size_t kPrefetchDistance = 8;

uint64_t HashKey(std::string_view key) { return std::hash<std::string_view>()(key); }

}  // namespace

/// The key and the ordering value follow it in the arena.
struct KeyMerger::Winner {
  int64_t number = 0;
  uint32_t key_size = 0;
  uint32_t ordering_size = 0;
  uint32_t ordering_capacity = 0;
  VersionKind kind = VersionKind::kLogRow;
  bool met_base = false;
  bool lost_to_base = false;

  char* bytes() { return reinterpret_cast<char*>(this + 1); }
  const char* bytes() const { return reinterpret_cast<const char*>(this + 1); }
  std::string_view key() const { return {bytes(), key_size}; }
  std::string_view ordering() const { return {bytes() + key_size, ordering_size}; }
};

Status CheckNotStopped(const std::stop_token& stop) {
  return stop.stop_requested() ? Status::Cancelled("the merge was stopped") : Status::OK();
}

KeyMerger::KeyMerger(const MergeRule& rule, int64_t memory_bytes, std::stop_token stop,
                     MergeResult* merge_result, int depth)
    : rule_(rule),
      memory_bytes_(memory_bytes),
      stop_(std::move(stop)),
      merge_result_(merge_result),
      depth_(depth),
      slots_(kFirstSlotCount) {}

Status KeyMerger::Add(const Versions& versions) {
  ARROW_RETURN_NOT_OK(CheckNotStopped(stop_));
  std::vector<uint64_t> hashes(versions.kinds.size() + kPrefetchDistance);
  const int64_t count = std::ssize(versions.kinds);
  for (int64_t row = 0; row < count; ++row) hashes[row] = HashKey(versions.keys->GetView(row));
  for (int64_t row = 0; row < count; ++row) {
    __builtin_prefetch(&slots_[hashes[row + kPrefetchDistance] & (slots_.size() - 1)]);
    __builtin_prefetch(slots_[hashes[row + (kPrefetchDistance / 2)] & (slots_.size() - 1)].winner);
    const Version version{
        .key = versions.keys->GetView(row),
        .ordering = versions.ordering ? versions.ordering->GetView(row) : std::string_view(),
        .number = versions.first + row,
        .kind = versions.kinds[row]};
    ARROW_RETURN_NOT_OK(Add(version, hashes[row]));
  }
  return Status::OK();
}

Status KeyMerger::Add(const Version& version, uint64_t hash) {
  if (spilled()) return runs_->Append(RunOf(hash), version);
  Slot& slot = Find(version.key, hash);
  if (version.kind >= VersionKind::kBaseRow) {
    if (slot.winner != nullptr) MeetBase(version, slot.winner);
    return Status::OK();
  }
  if (slot.winner == nullptr) {
    slot.hash = hash;
    ++key_count_;
  } else if (!Replaces(version, *slot.winner)) {
    return Status::OK();
  }
  Store(version, &slot);
  const bool crowded = key_count_ * 3 > slots_.size() * 2;
  // While the table grows, the old slots and the new are both held.
  const auto slot_bytes = static_cast<int64_t>(slots_.size() * sizeof(Slot) * (crowded ? 3 : 1));
  if (arena_bytes_ + slot_bytes > memory_bytes_ && depth_ < kMaxSpillDepth) return Spill();
  if (crowded) Grow();
  return Status::OK();
}

KeyMerger::Slot& KeyMerger::Find(std::string_view key, uint64_t hash) {
  const size_t mask = slots_.size() - 1;
  for (size_t index = hash & mask;; index = (index + 1) & mask) {
    Slot& slot = slots_[index];
    if (slot.winner == nullptr || (slot.hash == hash && slot.winner->key() == key)) return slot;
  }
}

void KeyMerger::Store(const Version& version, Slot* slot) {
  const auto ordering_size = static_cast<uint32_t>(version.ordering.size());
  if (slot->winner == nullptr || slot->winner->ordering_capacity < ordering_size) {
    const size_t size = sizeof(Winner) + version.key.size() + ordering_size;
    arena_bytes_ += static_cast<int64_t>(size + alignof(Winner));
    slot->winner = new (arena_.allocate(size, alignof(Winner))) Winner{
        .key_size = static_cast<uint32_t>(version.key.size()), .ordering_capacity = ordering_size};
    std::ranges::copy(version.key, slot->winner->bytes());
  }
  Winner& winner = *slot->winner;
  winner.number = version.number;
  winner.kind = version.kind;
  winner.ordering_size = ordering_size;
  std::ranges::copy(version.ordering, winner.bytes() + winner.key_size);
}

bool KeyMerger::Replaces(const Version& later, const Winner& earlier) const {
  if (later.kind == VersionKind::kPlainDelete) return true;
  if (earlier.kind == VersionKind::kPlainDelete) return later.kind != VersionKind::kOrderedDelete;
  if (earlier.kind == VersionKind::kOrderedDelete && !rule_.deletes_compete) return true;
  return later.ordering >= earlier.ordering();
}

void KeyMerger::MeetBase(const Version& base, Winner* winner) {
  if (base.kind == VersionKind::kProbe) {
    if (winner->kind != VersionKind::kLogRow) merge_result_->base_losers.Add(base.number);
    return;
  }
  const bool unconditional =
      !rule_.orders_against_base || winner->kind == VersionKind::kPlainDelete ||
      (winner->kind == VersionKind::kOrderedDelete && !rule_.deletes_compete);
  winner->met_base = true;
  if (unconditional || winner->ordering() >= base.ordering) {
    merge_result_->base_losers.Add(base.number);
  } else {
    winner->lost_to_base = true;
  }
}

void KeyMerger::Grow() {
  std::vector<Slot> slots(slots_.size() * 2);
  const size_t mask = slots.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.winner == nullptr) continue;
    size_t index = slot.hash & mask;
    while (slots[index].winner != nullptr) index = (index + 1) & mask;
    slots[index] = slot;
  }
  slots_ = std::move(slots);
}

// A key's winner so far stands for all of its earlier versions.
Status KeyMerger::Spill() {
  runs_ = std::make_unique<VersionRuns>(kRunCount);
  for (const auto& [hash, winner] : slots_) {
    if (winner == nullptr) continue;
    ARROW_RETURN_NOT_OK(runs_->Append(
        RunOf(hash), {winner->key(), winner->ordering(), winner->number, winner->kind}));
  }
  Release();
  return Status::OK();
}

// Slots go by the low bits of the hash, and runs by the high ones.
size_t KeyMerger::RunOf(uint64_t hash) const {
  return (hash << (depth_ * kRunBits)) >> (64 - kRunBits);
}

void KeyMerger::Release() {
  slots_ = std::vector<Slot>(kFirstSlotCount);
  key_count_ = 0;
  arena_.release();
  arena_bytes_ = 0;
}

Status KeyMerger::Finish() {
  for (size_t run = 0; spilled() && run < kRunCount; ++run) {
    ARROW_RETURN_NOT_OK(CheckNotStopped(stop_));
    KeyMerger part(rule_, memory_bytes_, stop_, merge_result_, depth_ + 1);
    ARROW_RETURN_NOT_OK(runs_->Replay(
        run, [&](const Version& version) { return part.Add(version, HashKey(version.key)); }));
    ARROW_RETURN_NOT_OK(part.Finish());
  }
  runs_.reset();
  for (const auto& [hash, winner] : slots_) {
    if (winner == nullptr || winner->lost_to_base) continue;
    merge_result_->log_winners.Add(winner->number);
    if (winner->kind == VersionKind::kLogRow) {
      ++(winner->met_base ? merge_result_->updates : merge_result_->inserts);
    } else if (winner->met_base) {
      ++merge_result_->deletes;
    }
  }
  Release();
  return Status::OK();
}

}  // namespace inlet::hudi
