#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "storage/temp_file.h"

namespace inlet::hudi {

/// A SlotTable is a hash table with linear probing, in memory or in a file. A slot holds a tag,
/// which is part of a key's hash, and the address of its record; 0 is an empty one. The tag alone
/// decides where a slot belongs, so the table grows without reading a record.
class SlotTable {
 public:
  static constexpr int kTagBits = 28;
  static constexpr int kAddressBits = 64 - kTagBits;
  /// A Window holds slots that were read from the file.
  using Window = std::array<uint64_t, 64>;

  static uint64_t MakeSlot(uint64_t tag, uint64_t address) {
    return tag << kAddressBits | (address + 1);
  }
  /// Returns the tag of a slot, or of a hash.
  static uint64_t TagOf(uint64_t bits) { return bits >> kAddressBits; }
  static uint64_t AddressOf(uint64_t slot) { return (slot << kTagBits >> kTagBits) - 1; }

  /// Returns where the search for a tag starts. It goes on to the first empty slot, wrapping at
  /// capacity().
  size_t Home(uint64_t tag) const { return tag * capacity_ >> kTagBits; }
  size_t capacity() const { return capacity_; }

  /// Returns the slots from a position on; none if the table is in the file.
  std::span<const uint64_t> Resident(size_t position) const {
    return slots_.empty() ? std::span<const uint64_t>() : std::span(slots_).subspan(position);
  }
  /// Reads some slots from a position on, of a table that is in the file.
  Result<std::span<const uint64_t>> Read(const TempFile& file, size_t position,
                                         Window* window) const;

  Status Replace(TempFile& file, size_t position, uint64_t slot);
  /// Fills an empty slot. Positions change if the table then grows.
  Status Add(TempFile& file, size_t position, uint64_t slot);
  /// Moves the table to the file for good.
  Status Spill(TempFile& file);

  int64_t resident_bytes() const { return std::ssize(slots_) * int64_t{sizeof(uint64_t)}; }

 private:
  Status Grow(TempFile& file);

  size_t capacity_ = 16;
  size_t used_ = 0;
  std::vector<uint64_t> slots_ = std::vector<uint64_t>(capacity_);
  int64_t file_offset_ = 0;
};

}  // namespace inlet::hudi
