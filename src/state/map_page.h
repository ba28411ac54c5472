// A map page is a node of a MapTable's tree, which is read and changed in its stored form:
//
//   entries   each the key's length as a varint, the key, 6 bytes of write time, and the value
//   offsets   where each entry starts, as 4 bytes
//   trailer   the number of entries as 2 bytes, and 1 for a leaf or 0 for an inner page
//
// The numbers are big-endian, and an empty string is an empty leaf.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/big_endian.h"
#include "base/varint.h"

namespace inlet {

struct MapEntry {
  std::string_view key;
  std::string_view value;
  int64_t written = 0;
};

class MapPage {
 public:
  static constexpr size_t kTimeBytes = 6;
  static constexpr size_t kTrailerBytes = 3;

  explicit MapPage(std::string_view bytes)
      : bytes_(bytes),
        size_(bytes.empty() ? 0 : LoadBigEndian<uint16_t>(&bytes[bytes.size() - kTrailerBytes])),
        entry_bytes_(bytes.empty() ? 0 : bytes.size() - kTrailerBytes - sizeof(uint32_t) * size_) {}

  int size() const { return size_; }
  bool is_leaf() const { return bytes_.empty() || bytes_.back() != 0; }

  /// Returns where an entry starts or, for `size()`, where the last one ends.
  size_t offset(int index) const {
    if (index == size_) return entry_bytes_;
    return LoadBigEndian<uint32_t>(&bytes_[entry_bytes_ + sizeof(uint32_t) * index]);
  }

  std::string_view key(int index) const {
    std::string_view rest = bytes_.substr(offset(index));
    return TakeSized(&rest);
  }

  MapEntry operator[](int index) const {
    const std::string_view name = key(index);
    const char* value = name.data() + name.size() + kTimeBytes;
    const uint64_t high = LoadBigEndian<uint16_t>(value - kTimeBytes);
    return {name,
            {value, bytes_.data() + offset(index + 1)},
            static_cast<int64_t>((high << 32) | LoadBigEndian<uint32_t>(value - sizeof(uint32_t)))};
  }

  /// Returns the first index from `first` on whose key is not below this one.
  int LowerBound(std::string_view wanted, int first = 0) const;

 private:
  std::string_view bytes_;
  int size_;
  size_t entry_bytes_;
};

/// Replaces `removed` entries at `index` with `added`, which may be null. A page that has no bytes
/// becomes a leaf.
void SplicePage(std::string& page, int index, int removed, const MapEntry* added);

/// Returns a page of these entries of another.
std::string SlicePage(const MapPage& page, int first, int end);

std::string EmptyInnerPage();

}  // namespace inlet
