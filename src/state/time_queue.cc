// A stored entry's key is the time, the tie-break, a sequence number and the key group. The group
// keeps apart the entries of tasks that are merged.
#include "state/time_queue.h"

#include "state/record.h"
#include "types/key_values.h"

namespace inlet {
namespace {

constexpr size_t kSuffixBytes = sizeof(int64_t) + sizeof(uint16_t);
constexpr int64_t kQueueEntryOverhead = 128;
constexpr size_t kLoadedBytes = 256 << 10;

}  // namespace

TimeQueue::TimeQueue(CacheContext& context, std::string prefix, int64_t& sequence)
    : context_(context), prefix_(std::move(prefix)), sequence_(sequence) {
  if (context.database != nullptr) unread_from_ = prefix_;
}

void TimeQueue::Push(Entry entry, std::string_view tie_break) {
  const int64_t bytes = kQueueEntryOverhead + std::ssize(entry.value) + std::ssize(tie_break);
  fresh_bytes_ += bytes;
  context_.bytes += bytes;
  Place place(entry.time, tie_break);
  fresh_.emplace_hint(fresh_.end(), std::move(place), std::move(entry));
  context_.MaybeEvict();
}

void TimeQueue::LoadMore() {
  size_t bytes = 0;
  const std::string first = *std::exchange(unread_from_, {});
  const auto take = [&](std::string_view key, std::string_view record) {
    if (bytes > kLoadedBytes) {
      unread_from_ = key;
      return false;
    }
    bytes += kQueueEntryOverhead + key.size() + record.size();
    std::string_view rest = key.substr(prefix_.size(), key.size() - prefix_.size() - kSuffixBytes);
    const auto time = LoadOrdered<int64_t>(rest.data());
    rest.remove_prefix(sizeof time);
    loaded_.push_back({{time, std::string(rest)},
                       std::string(key),
                       {time, RecordHeader::Read(record).group,
                        std::string(record.substr(RecordHeader::kBytes))}});
    return true;
  };
  if (context_.status.ok())
    context_.status = context_.database->Scan(first, EndOfPrefix(prefix_), take);
}

bool TimeQueue::IsStoredFirst() {
  if (loaded_.empty() && unread_from_) LoadMore();
  return !loaded_.empty() && (fresh_.empty() || loaded_.front().place <= fresh_.begin()->first);
}

std::optional<int64_t> TimeQueue::first_time() {
  if (IsStoredFirst()) return loaded_.front().entry.time;
  return fresh_.empty() ? std::nullopt : std::optional(fresh_.begin()->second.time);
}

std::optional<TimeQueue::Entry> TimeQueue::Pop(int64_t until) {
  const std::optional<int64_t> time = first_time();
  if (!time || *time > until) return std::nullopt;
  Entry entry;
  if (IsStoredFirst()) {
    entry = std::move(loaded_.front().entry);
    popped_through_ = std::move(loaded_.front().key);
    loaded_.pop_front();
    return entry;
  }
  auto& [place, first] = *fresh_.begin();
  const int64_t bytes = kQueueEntryOverhead + std::ssize(first.value) + std::ssize(place.second);
  fresh_bytes_ -= bytes;
  context_.bytes -= bytes;
  entry = std::move(first);
  fresh_.erase(fresh_.begin());
  return entry;
}

void TimeQueue::WriteBack(Database::Writer& writer, uint64_t /*before*/) {
  if (!popped_through_.empty())
    writer.DeleteRange(prefix_, std::exchange(popped_through_, {}) + '\0');
  if (fresh_.empty()) return;
  if (!loaded_.empty()) unread_from_ = std::move(loaded_.front().key);
  loaded_.clear();
  std::string key;
  std::string record;
  for (const auto& [place, entry] : fresh_) {
    key = prefix_;
    AppendOrdered(place.first, &key);
    key += place.second;
    AppendBigEndian(++sequence_, &key);
    AppendBigEndian(static_cast<uint16_t>(entry.group), &key);
    record.clear();
    RecordHeader{entry.group, context_.now}.AppendTo(&record);
    writer.Put(key, record.append(entry.value));
    if (!unread_from_ || key < *unread_from_) unread_from_ = key;
  }
  fresh_.clear();
  context_.bytes -= std::exchange(fresh_bytes_, 0);
}

}  // namespace inlet
