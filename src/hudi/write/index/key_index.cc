#include "hudi/write/index/key_index.h"

#include <bit>
#include <cstring>

#include "base/text.h"

namespace inlet::hudi {

/// A record is this, the scope, the key's text, and room for the ordering value.
struct KeyIndex::Header {
  static constexpr size_t kKeyLimit = 1 << 20;
  static constexpr size_t kOrderingLimit = 1 << 15;

  KeyState state;
  uint64_t group : 24;
  uint64_t key_bytes : 20;
  uint64_t ordering_bytes : 15;
  uint64_t room_bits : 5;
};

namespace {

/// A power of two, or 0. Values that grow therefore move their record only a few times.
size_t RoomOf(uint32_t bits) { return (size_t{1} << bits) >> 1; }

uint32_t RoomBitsFor(size_t bytes) { return bytes == 0 ? 0 : std::bit_width(bytes - 1) + 1; }

}  // namespace

Status KeyIndex::Find(const IndexKey& key, Entry* entry) const {
  const SlotTable& table = tables_[key.hash % kTables];
  const uint64_t tag = SlotTable::TagOf(key.hash);
  SlotTable::Window window;
  entry->found_ = false;
  for (size_t position = table.Home(tag);; position %= table.capacity()) {
    std::span<const uint64_t> slots = table.Resident(position);
    if (slots.empty()) {
      ARROW_ASSIGN_OR_RAISE(slots, table.Read(slot_file_, position, &window));
    }
    for (const uint64_t slot : slots) {
      entry->position_ = position++;
      if (slot == 0) {
        entry->group = kNoGroup;
        entry->state = {};
        entry->ordering_ = {};
        return Status::OK();
      }
      if (SlotTable::TagOf(slot) != tag) continue;
      ARROW_RETURN_NOT_OK(ReadRecord(SlotTable::AddressOf(slot), key, entry));
      if (entry->found_) return Status::OK();
    }
  }
}

Status KeyIndex::ReadRecord(uint64_t address, const IndexKey& key, Entry* entry) const {
  static_assert(sizeof(Header) == 16);
  constexpr size_t kLikelyOrderingBytes = 64;
  const char* record = records_.Resident(address);
  const bool is_spilled = record == nullptr;
  if (is_spilled) {
    ARROW_RETURN_NOT_OK(
        records_.Read(address, RecordBytes(key, kLikelyOrderingBytes), &entry->bytes_));
    record = entry->bytes_.data();
  }
  Header header;
  std::memcpy(&header, record, sizeof header);
  if (header.key_bytes != key.text.size()) return Status::OK();
  if (is_spilled && header.ordering_bytes > kLikelyOrderingBytes) {
    ARROW_RETURN_NOT_OK(
        records_.Read(address, RecordBytes(key, header.ordering_bytes), &entry->bytes_));
    record = entry->bytes_.data();
  }
  record += sizeof header;
  if (scope_bytes_ > 0 && std::memcmp(record, &key.scope, sizeof key.scope) != 0) {
    return Status::OK();
  }
  record += scope_bytes_;
  if (std::string_view(record, key.text.size()) != key.text) return Status::OK();

  entry->found_ = true;
  entry->group = header.group;
  entry->state = header.state;
  entry->ordering_ = {record + key.text.size(), header.ordering_bytes};
  entry->address_ = address;
  entry->room_bits_ = header.room_bits;
  return Status::OK();
}

Status KeyIndex::Put(const IndexKey& key, Entry* entry, std::string_view ordering) {
  if (key.text.size() >= Header::kKeyLimit || ordering.size() >= Header::kOrderingLimit) {
    return Error("a record key must be under 1 MB and its precombine value under 32 KB: '{}'",
                 Excerpt(key.text));
  }
  if (!entry->found_ || ordering.size() > RoomOf(entry->room_bits_)) {
    return AddRecord(key, *entry, ordering);
  }
  if (char* record = records_.Resident(entry->address_)) {
    WriteRecord(key, *entry, entry->room_bits_, ordering, record);
    return Status::OK();
  }
  // The entry's own value is already in its place there.
  const size_t size = RecordBytes(key, ordering.size());
  if (entry->bytes_.size() < size) entry->bytes_.resize(size);
  WriteRecord(key, *entry, entry->room_bits_, ordering, entry->bytes_.data());
  return records_.Write(entry->address_, {entry->bytes_.data(), size});
}

Status KeyIndex::AddRecord(const IndexKey& key, const Entry& entry, std::string_view ordering) {
  const uint32_t room_bits = RoomBitsFor(ordering.size());
  const int64_t bytes_before = resident_bytes();
  const uint64_t address = records_.Allocate(RecordBytes(key, RoomOf(room_bits)));
  if ((address + 1) >> SlotTable::kAddressBits != 0) {
    return Error(
        "the key index has reached its limit of 64 GB; use 'index.type' = 'BUCKET' with "
        "more tasks");
  }
  WriteRecord(key, entry, room_bits, ordering, records_.Resident(address));

  SlotTable& table = tables_[key.hash % kTables];
  const uint64_t slot = SlotTable::MakeSlot(SlotTable::TagOf(key.hash), address);
  slot_bytes_ -= table.resident_bytes();
  ARROW_RETURN_NOT_OK(entry.found_ ? table.Replace(slot_file_, entry.position_, slot)
                                   : table.Add(slot_file_, entry.position_, slot));
  slot_bytes_ += table.resident_bytes();
  return resident_bytes() > bytes_before ? SpillExcess() : Status::OK();
}

Status KeyIndex::SpillExcess() {
  const int64_t limit = find_limit_();
  for (SlotTable& table : tables_) {
    // An eighth stays for the newest records, which are the likeliest to change again.
    if (slot_bytes_ <= limit - limit / 8) break;
    if (table.resident_bytes() == 0) continue;
    slot_bytes_ -= table.resident_bytes();
    ARROW_RETURN_NOT_OK(table.Spill(slot_file_));
  }
  return records_.ShrinkTo(limit - slot_bytes_);
}

void KeyIndex::WriteRecord(const IndexKey& key, const Entry& entry, uint32_t room_bits,
                           std::string_view ordering, char* record) const {
  const Header header{.state = entry.state,
                      .group = entry.group,
                      .key_bytes = key.text.size(),
                      .ordering_bytes = ordering.size(),
                      .room_bits = room_bits};
  std::memcpy(record, &header, sizeof header);
  record += sizeof header;
  if (scope_bytes_ > 0) std::memcpy(record, &key.scope, sizeof key.scope);
  record += scope_bytes_;
  record += key.text.copy(record, key.text.size());
  if (ordering.data() != record) ordering.copy(record, ordering.size());
}

size_t KeyIndex::RecordBytes(const IndexKey& key, size_t ordering_bytes) const {
  return sizeof(Header) + scope_bytes_ + key.text.size() + ordering_bytes;
}

void KeyIndex::Prefetch(std::span<const IndexKey> keys, size_t next) const {
  constexpr size_t kLead = 8;
  const auto slots_of = [&](uint64_t hash) {
    const SlotTable& table = tables_[hash % kTables];
    return table.Resident(table.Home(SlotTable::TagOf(hash)));
  };
  if (next + 2 * kLead < keys.size()) {
    const std::span<const uint64_t> slots = slots_of(keys[next + 2 * kLead].hash);
    __builtin_prefetch(slots.data());
    if (slots.size() > 8) __builtin_prefetch(&slots[8]);
  }
  if (next + kLead >= keys.size()) return;
  const uint64_t hash = keys[next + kLead].hash;
  for (const uint64_t slot : slots_of(hash)) {
    if (slot == 0) return;
    if (SlotTable::TagOf(slot) != SlotTable::TagOf(hash)) continue;
    if (const char* record = records_.Resident(SlotTable::AddressOf(slot))) {
      __builtin_prefetch(record);
      __builtin_prefetch(record + sizeof(Header) + 15);
    }
    return;
  }
}

}  // namespace inlet::hudi
