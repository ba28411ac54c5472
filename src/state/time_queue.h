#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "state/cached_table.h"

namespace inlet {

/// A time queue holds timers, or rows that wait for their time. It gives them by time, then by a
/// tie-break, and then in the order of their arrival. An entry that leaves before the next
/// write-back never reaches the database.
class TimeQueue : public CachedTable {
 public:
  struct Entry {
    int64_t time = 0;
    int group = 0;
    std::string value;
  };

  /// The context and the counter must outlive the queue.
  TimeQueue(CacheContext& context, std::string prefix, int64_t& sequence);

  /// No tie-break may start with another, as is so for encoded keys. The call may evict records.
  void Push(Entry entry, std::string_view tie_break = {});
  std::optional<int64_t> first_time();
  /// Removes the first entry, unless its time is after `until`.
  std::optional<Entry> Pop(int64_t until);

  bool is_dirty() const override { return !fresh_.empty() || !popped_through_.empty(); }
  void WriteBack(Database::Writer& writer, uint64_t before) override;
  int64_t unwritten_bytes() const override { return fresh_bytes_; }

 private:
  using Place = std::pair<int64_t, std::string>;

  struct StoredEntry {
    Place place;
    std::string key;
    Entry entry;
  };

  /// Returns whether the first entry is in `loaded_`, which it fills if need be.
  bool IsStoredFirst();
  void LoadMore();

  CacheContext& context_;
  const std::string prefix_;
  int64_t& sequence_;

  absl::btree_multimap<Place, Entry> fresh_;
  int64_t fresh_bytes_ = 0;
  /// These are the first of the stored entries. Those not yet read start at `unread_from_`.
  std::deque<StoredEntry> loaded_;
  std::optional<std::string> unread_from_;
  /// The database still has the entries up to this key, which have been popped.
  std::string popped_through_;
};

}  // namespace inlet
