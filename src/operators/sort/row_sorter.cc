#include "operators/sort/row_sorter.h"

#include <algorithm>
#include <bit>
#include <span>

#include "types/row_store.h"

namespace inlet {
namespace {

constexpr size_t kPrefixBytes = sizeof(uint64_t);
/// The first prefix is chosen from this many bytes at the start of the keys.
constexpr size_t kSurveyedBytes = 48;
constexpr int kDigitBits = 8;
constexpr size_t kDigits = size_t{1} << kDigitBits;
constexpr size_t kLongestInsertionSort = 32;

/// Most bytes of a key are often the same in all rows, such as the high bytes of a BIGINT. A prefix
/// plan lists the first bytes that are not.
struct PrefixPlan {
  std::vector<size_t> positions;
  /// No byte before this differs, other than those listed.
  size_t depth = 0;
  bool covers_keys = false;
};

PrefixPlan PlanPrefix(const std::vector<EncodedKeys>& chunks) {
  std::array<char, kSurveyedBytes> first{};
  chunks.front()[0].copy(first.data(), first.size());
  std::array<char, kSurveyedBytes> differences{};
  size_t longest = 0;
  for (const EncodedKeys& keys : chunks) {
    for (int64_t row = 0; row < keys.rows; ++row) {
      const std::string_view key = keys[row];
      longest = std::max(longest, key.size());
      const size_t surveyed = std::min(key.size(), kSurveyedBytes);
      for (size_t at = 0; at < surveyed; ++at) differences[at] |= key[at] ^ first[at];
    }
  }
  PrefixPlan plan;
  for (; plan.depth < kSurveyedBytes; ++plan.depth) {
    if (differences[plan.depth] == 0) continue;
    if (plan.positions.size() == kPrefixBytes) break;
    plan.positions.push_back(plan.depth);
  }
  plan.covers_keys = longest <= plan.depth;
  return plan;
}

/// Two keys differ before the shorter one ends, so it does not matter what lies past its end.
uint64_t AppendKeyByte(uint64_t prefix, std::string_view key, size_t position) {
  return prefix << 8 | (position < key.size() ? static_cast<uint8_t>(key[position]) : 0);
}

}  // namespace

RowSorter::RowSorter(std::vector<EncodedKeys> chunks, bool latest_first)
    : chunks_(std::move(chunks)) {
  for (const EncodedKeys& keys : chunks_) rows_ += keys.rows;
  if (rows_ == 0) return;
  for (auto& buffer : buffers_) buffer = std::make_unique_for_overwrite<Entry[]>(rows_);
  const PrefixPlan plan = PlanPrefix(chunks_);
  int64_t number = 0;
  for (const EncodedKeys& keys : chunks_) {
    for (int64_t row = 0; row < keys.rows; ++row, ++number) {
      const std::string_view key = keys[row];
      uint64_t prefix = 0;
      for (const size_t position : plan.positions) prefix = AppendKeyByte(prefix, key, position);
      buffers_[0][latest_first ? rows_ - 1 - number : number] = {prefix, number};
    }
  }
  if (plan.covers_keys) chunks_.clear();
  unsorted_.push_back({.end = rows_, .depth = plan.depth});
}

RowNumbers RowSorter::Next(int64_t count) {
  RowNumbers rows;
  rows.reserve(std::min<size_t>(count, rows_));
  while (std::ssize(rows) < count) {
    if (sorted_.begin < sorted_.end) {
      rows.push_back(buffers_[sorted_.buffer][sorted_.begin++].row);
      continue;
    }
    if (unsorted_.empty()) break;
    const Range range = unsorted_.back();
    unsorted_.pop_back();
    if (Refine(range)) sorted_ = range;
  }
  return rows;
}

int64_t RowSorter::memory_bytes() const {
  auto bytes = static_cast<int64_t>(buffers_.size() * rows_ * sizeof(Entry));
  for (const EncodedKeys& keys : chunks_) bytes += keys.memory_bytes();
  return bytes;
}

std::string_view RowSorter::KeyOf(int64_t row) const {
  return chunks_[row / RowStore::kChunkRows][row % RowStore::kChunkRows];
}

bool RowSorter::Refine(Range range) {
  const std::span entries(&buffers_[range.buffer][range.begin], range.end - range.begin);
  if (entries.size() <= kLongestInsertionSort) {
    InsertionSort(range);
    return true;
  }
  uint64_t differing_bits = 0;
  for (const Entry& entry : entries) differing_bits |= entry.prefix ^ entries.front().prefix;
  if (differing_bits != 0) {
    Partition(range, differing_bits);
    return false;
  }
  // No key begins with another, so if one has ended here, they all have.
  if (chunks_.empty() || KeyOf(entries.front().row).size() <= range.depth) return true;
  for (Entry& entry : entries) {
    const std::string_view key = KeyOf(entry.row);
    for (size_t at = 0; at < kPrefixBytes; ++at) {
      entry.prefix = AppendKeyByte(entry.prefix, key, range.depth + at);
    }
  }
  range.depth += kPrefixBytes;
  unsorted_.push_back(range);
  return false;
}

void RowSorter::Partition(const Range& range, uint64_t differing_bits) {
  const int shift = std::max(0, static_cast<int>(std::bit_width(differing_bits)) - kDigitBits);
  const auto digit_of = [shift](const Entry& entry) { return (entry.prefix >> shift) % kDigits; };
  const std::span from(&buffers_[range.buffer][range.begin], range.end - range.begin);
  const int buffer = 1 - range.buffer;
  Entry* const to = buffers_[buffer].get();

  std::array<size_t, kDigits> places{};
  for (const Entry& entry : from) ++places[digit_of(entry)];
  // Small neighbours share a range, which one insertion sort then finishes.
  Range part{range.end, range.end, range.depth, buffer};
  for (size_t digit = kDigits; digit-- > 0;) {
    if (part.begin < part.end && part.end - part.begin + places[digit] > kLongestInsertionSort) {
      unsorted_.push_back(part);
      part.end = part.begin;
    }
    part.begin -= places[digit];
    places[digit] = part.begin;
  }
  if (part.begin < part.end) unsorted_.push_back(part);
  for (const Entry& entry : from) to[places[digit_of(entry)]++] = entry;
}

void RowSorter::InsertionSort(const Range& range) {
  const auto is_before = [this](const Entry& left, const Entry& right) {
    if (left.prefix != right.prefix || chunks_.empty()) return left.prefix < right.prefix;
    return KeyOf(left.row) < KeyOf(right.row);
  };
  Entry* const entries = buffers_[range.buffer].get();
  for (size_t next = range.begin + 1; next < range.end; ++next) {
    const Entry entry = entries[next];
    size_t at = next;
    for (; at > range.begin && is_before(entry, entries[at - 1]); --at)
      entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

}  // namespace inlet
