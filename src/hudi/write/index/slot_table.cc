#include "hudi/write/index/slot_table.h"

#include <algorithm>

namespace inlet::hudi {
namespace {

constexpr int64_t kSlotBytes = sizeof(uint64_t);

}  // namespace

Result<std::span<const uint64_t>> SlotTable::Read(const TempFile& file, size_t position,
                                                  Window* window) const {
  const size_t count = std::min(window->size(), capacity_ - position);
  ARROW_RETURN_NOT_OK(file.ReadAt(file_offset_ + static_cast<int64_t>(position) * kSlotBytes,
                                  window->data(), count * kSlotBytes));
  return std::span<const uint64_t>(window->data(), count);
}

Status SlotTable::Replace(TempFile& file, size_t position, uint64_t slot) {
  if (slots_.empty()) {
    return file.WriteAt(file_offset_ + static_cast<int64_t>(position) * kSlotBytes,
                        {reinterpret_cast<const char*>(&slot), sizeof slot});
  }
  slots_[position] = slot;
  return Status::OK();
}

Status SlotTable::Add(TempFile& file, size_t position, uint64_t slot) {
  ARROW_RETURN_NOT_OK(Replace(file, position, slot));
  return ++used_ * 5 > capacity_ * 4 ? Grow(file) : Status::OK();
}

Status SlotTable::Spill(TempFile& file) {
  const std::vector<uint64_t> slots = std::exchange(slots_, {});
  return file.Append({reinterpret_cast<const char*>(slots.data()), slots.size() * kSlotBytes})
      .Value(&file_offset_);
}

Status SlotTable::Grow(TempFile& file) {
  std::vector<uint64_t> old = std::exchange(slots_, {});
  const bool is_spilled = old.empty();
  if (is_spilled) {
    old.resize(capacity_);
    ARROW_RETURN_NOT_OK(file.ReadAt(file_offset_, old.data(), capacity_ * kSlotBytes));
  }
  // Small steps save memory. In the file, where the old table stays behind, large ones save space.
  capacity_ += is_spilled || capacity_ < 4096 ? capacity_ : capacity_ / 4;
  slots_.resize(capacity_);
  for (const uint64_t slot : old) {
    if (slot == 0) continue;
    size_t position = Home(TagOf(slot));
    while (slots_[position] != 0) position = position + 1 == capacity_ ? 0 : position + 1;
    slots_[position] = slot;
  }
  return is_spilled ? Spill(file) : Status::OK();
}

}  // namespace inlet::hudi
