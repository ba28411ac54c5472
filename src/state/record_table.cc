#include "state/record_table.h"

#include <algorithm>

namespace inlet {
namespace {

/// An entry costs this much beside its key and value: its node, its slot, and the allocator's due.
constexpr int64_t kEntryOverhead = 128;

int64_t BytesOf(const RecordTable::Entry& entry) {
  return kEntryOverhead + static_cast<int64_t>(entry.first.size() + entry.second.value.capacity());
}

}  // namespace

RecordTable::RecordTable(CacheContext& context, std::string prefix, Duration ttl)
    : context_(context),
      prefix_(std::move(prefix)),
      ttl_(ttl),
      is_complete_(context.database == nullptr) {}

std::optional<std::string_view> RecordTable::Get(StateKey key) {
  context_.MaybeEvict();
  const Entry* entry = Find(key);
  return entry != nullptr ? std::optional<std::string_view>(entry->second.value) : std::nullopt;
}

void RecordTable::Put(StateKey key, std::string_view value) {
  context_.MaybeEvict();
  Write(Open(key), [value](std::string& stored) { stored.assign(value); });
}

void RecordTable::Erase(StateKey key) {
  context_.MaybeEvict();
  if (Entry* entry = Find(key)) Erase(*entry);
}

RecordTable::Entry* RecordTable::FindCached(std::string_view key) {
  if (last_used_ != nullptr && last_used_->first == key) return last_used_;
  const auto found = records_.find(key);
  return found != records_.end() ? &*found : nullptr;
}

void RecordTable::Forget(Entry& entry) {
  last_used_ = nullptr;
  records_.erase(records_.find(entry.first));
}

RecordTable::Entry* RecordTable::Find(StateKey key) {
  Entry* cached = FindCached(key.bytes);
  if (cached == nullptr && is_complete_) return nullptr;
  Entry& entry = Use(cached != nullptr ? *cached : Load(key));
  return entry.second.exists ? &entry : nullptr;
}

RecordTable::Entry& RecordTable::Open(StateKey key) {
  Entry* cached = FindCached(key.bytes);
  return Use(cached != nullptr ? *cached : Load(key));
}

RecordTable::Entry& RecordTable::Use(Entry& entry) {
  last_used_ = &entry;
  entry.second.used = context_.tick++;
  if (HasExpired(entry.second.written)) entry.second.exists = false;
  return entry;
}

RecordTable::Entry& RecordTable::Load(StateKey key, bool may_be_stored) {
  Entry& entry = *records_.try_emplace(key.bytes).first;
  Record& record = entry.second;
  record.group = static_cast<uint16_t>(key.group);
  if (may_be_stored && !is_complete_ && context_.status.ok()) {
    stored_key_.assign(prefix_).append(key.bytes);
    context_.status = context_.database->Get(stored_key_, &stored_record_).Value(&record.is_stored);
  }
  if (record.is_stored) {
    record.exists = true;
    record.written = RecordHeader::Read(stored_record_).written;
    record.value.assign(stored_record_, RecordHeader::kBytes);
  }
  context_.bytes += BytesOf(entry);
  return entry;
}

void RecordTable::NoteWrite(Entry& entry) {
  Record& record = entry.second;
  if (!record.is_stored && record.change < 0) unwritten_bytes_ += std::ssize(entry.first);
  record.exists = true;
  record.written = context_.now;
  NoteChange(entry);
}

void RecordTable::NoteChange(Entry& entry) {
  if (entry.second.change >= 0) return;
  entry.second.change = static_cast<int32_t>(changes_.size());
  changes_.push_back(&entry);
}

void RecordTable::ForgetChange(Record& record) {
  if (record.change < 0) return;
  changes_.back()->second.change = record.change;
  changes_[record.change] = changes_.back();
  changes_.pop_back();
  record.change = -1;
}

void RecordTable::Erase(Entry& entry) {
  Record& record = entry.second;
  unwritten_bytes_ -= std::ssize(entry.first) + std::ssize(record.value);
  context_.bytes -= BytesOf(entry);
  if (!record.is_stored) {
    ForgetChange(record);
    return Forget(entry);
  }
  record.exists = false;
  std::string().swap(record.value);
  context_.bytes += BytesOf(entry);
  NoteChange(entry);
}

void RecordTable::WriteBack(Database::Writer& writer, uint64_t before) {
  // Most keys differ in their first bytes, which are sorted without following a pointer.
  std::vector<std::pair<unsigned __int128, Entry*>> due;
  for (Entry* entry : std::exchange(changes_, {})) {
    entry->second.change = -1;
    if (entry->second.used >= before) {
      NoteChange(*entry);
      continue;
    }
    std::array<char, 16> head = {};
    entry->first.copy(head.data(), head.size());
    const unsigned __int128 high = LoadBigEndian<uint64_t>(head.data());
    due.emplace_back((high << 64) | LoadBigEndian<uint64_t>(head.data() + 8), entry);
  }
  std::ranges::sort(due, [](const auto& one, const auto& other) {
    return one.first != other.first ? one.first < other.first
                                    : one.second->first < other.second->first;
  });
  for (size_t index = 0; index < due.size(); ++index) {
    // The sort has left the entries all over memory.
    constexpr size_t kAhead = 8;
    __builtin_prefetch(&due[std::min(index + 2 * kAhead, due.size() - 1)].second->second);
    __builtin_prefetch(due[std::min(index + kAhead, due.size() - 1)].second->second.value.data());
    Entry* entry = due[index].second;
    Record& record = entry->second;
    stored_key_.assign(prefix_).append(entry->first);
    record.is_stored = record.exists;
    if (record.exists) {
      stored_record_.clear();
      RecordHeader{record.group, record.written}.AppendTo(&stored_record_);
      writer.Put(stored_key_, stored_record_.append(record.value));
    } else {
      writer.Delete(stored_key_);
      context_.bytes -= BytesOf(*entry);
      Forget(*entry);
    }
  }
  const auto left = static_cast<double>(changes_.size());
  const double share = left > 0 ? left / (left + static_cast<double>(due.size())) : 0;
  unwritten_bytes_ = static_cast<int64_t>(static_cast<double>(unwritten_bytes_) * share);
}

void RecordTable::Evict(uint64_t before) {
  last_used_ = nullptr;
  absl::erase_if(records_, [&](const Entry& entry) {
    if (entry.second.used >= before) return false;
    is_complete_ &= !entry.second.is_stored;
    context_.bytes -= BytesOf(entry);
    return true;
  });
}

void RecordTable::CountUse(UseHistogram& histogram) const {
  for (const Entry& entry : records_) histogram.Add(entry.second.used, BytesOf(entry));
}

}  // namespace inlet
