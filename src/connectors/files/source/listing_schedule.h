#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace inlet::files {

/// A ListingSchedule chooses the partitions whose directories a poll lists. Any partition may get a
/// late file, so none is ever left out for good, but a poll of a large table lists only a few.
class ListingSchedule {
 public:
  /// Each poll lists this many of the partitions that changed last, and at least as many others.
  static constexpr size_t kShare = 50;
  /// Every partition is listed within this many polls.
  static constexpr size_t kLongestRound = 100;

  /// Begins a poll of a table with these partitions. Returns those to list, which include all that
  /// the last poll did not have.
  std::set<std::string> TakeDue(const std::set<std::string>& partitions);
  /// Notes the time of a partition's newest file, and whether this poll has found new ones.
  void NoteListed(const std::string& partition, int64_t newest_millis, bool has_grown);

 private:
  struct Entry {
    int64_t listed_in_poll = 0;
    /// These are the poll that found it or its last new file, and its newest file's time.
    std::pair<int64_t, int64_t> last_change;
  };

  int64_t poll_ = 0;
  std::map<std::string, Entry> entries_;
};

}  // namespace inlet::files
