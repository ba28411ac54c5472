#include "state/map_page.h"

#include <cstring>

namespace inlet {
namespace {

constexpr size_t kOffsetBytes = sizeof(uint32_t);

size_t VarintBytes(size_t value) { return (std::bit_width(value | 1) + 6) / 7; }

void WriteEntry(const MapEntry& entry, char* out) {
  out = StoreVarint(entry.key.size(), out);
  out += entry.key.copy(out, entry.key.size());
  StoreBigEndian(static_cast<uint16_t>(entry.written >> 32), out);
  StoreBigEndian(static_cast<uint32_t>(entry.written), out + sizeof(uint16_t));
  entry.value.copy(out + MapPage::kTimeBytes, entry.value.size());
}

/// Most keys are one or two numbers, which compare faster as words than through memcmp.
bool IsBelow(std::string_view one, std::string_view other) {
  constexpr size_t kWord = sizeof(uint64_t);
  const size_t size = one.size();
  if (size != other.size() || size < kWord || size > 2 * kWord) return one < other;
  const auto words = [size](std::string_view key) {
    return std::pair(LoadBigEndian<uint64_t>(key.data()),
                     LoadBigEndian<uint64_t>(&key[size - kWord]));
  };
  return words(one) < words(other);
}

}  // namespace

// Sequence numbers and times mostly rise, so the last entry is tried first.
int MapPage::LowerBound(std::string_view wanted, int first) const {
  if (first >= size_ || IsBelow(key(size_ - 1), wanted)) return size_;
  for (int end = size_ - 1; first < end;) {
    const int middle = (first + end) / 2;
    if (IsBelow(key(middle), wanted)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

void SplicePage(std::string& page, int index, int removed, const MapEntry* added) {
  const MapPage old(page);
  const bool is_leaf = old.is_leaf();
  const size_t start = old.offset(index);
  const size_t old_end = old.offset(index + removed);
  const size_t old_entry_bytes = old.offset(old.size());
  const int added_count = added != nullptr ? 1 : 0;
  const size_t end = added == nullptr ? start
                                      : start + VarintBytes(added->key.size()) + added->key.size() +
                                            MapPage::kTimeBytes + added->value.size();
  if (end == old_end && removed == added_count) {
    if (added != nullptr) WriteEntry(*added, &page[start]);
    return;
  }

  // The later entries and the earlier offsets move by one distance, and the later offsets by
  // another.
  const int later = old.size() - index - removed;
  const int count = index + added_count + later;
  const size_t entry_bytes = old_entry_bytes - old_end + end;
  thread_local std::string later_offsets;
  later_offsets.assign(page, old_entry_bytes + kOffsetBytes * (index + removed),
                       kOffsetBytes * later);
  const size_t bytes = entry_bytes + kOffsetBytes * count + MapPage::kTrailerBytes;
  if (bytes > page.size()) page.resize(bytes);
  std::memmove(&page[end], &page[old_end], old_entry_bytes - old_end + kOffsetBytes * index);
  char* out = &page[entry_bytes + kOffsetBytes * index];
  if (added != nullptr) {
    WriteEntry(*added, &page[start]);
    StoreBigEndian(static_cast<uint32_t>(start), out);
    out += kOffsetBytes;
  }
  for (size_t at = 0; at < later_offsets.size(); at += kOffsetBytes, out += kOffsetBytes) {
    StoreBigEndian(
        static_cast<uint32_t>(LoadBigEndian<uint32_t>(&later_offsets[at]) + end - old_end), out);
  }
  StoreBigEndian(static_cast<uint16_t>(count), out);
  out[sizeof(uint16_t)] = is_leaf ? 1 : 0;
  page.resize(bytes);
}

std::string SlicePage(const MapPage& page, int first, int end) {
  std::string slice = page.is_leaf() ? std::string() : EmptyInnerPage();
  slice.reserve(page.offset(end) - page.offset(first) + kOffsetBytes * (end - first) +
                MapPage::kTrailerBytes);
  for (int index = first; index < end; ++index) {
    const MapEntry entry = page[index];
    SplicePage(slice, index - first, /*removed=*/0, &entry);
  }
  return slice;
}

std::string EmptyInnerPage() { return std::string(MapPage::kTrailerBytes, 0); }

}  // namespace inlet
