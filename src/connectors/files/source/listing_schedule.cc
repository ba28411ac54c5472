#include "connectors/files/source/listing_schedule.h"

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

namespace inlet::files {

std::set<std::string> ListingSchedule::TakeDue(const std::set<std::string>& partitions) {
  ++poll_;
  std::erase_if(entries_, [&](const auto& entry) { return !partitions.contains(entry.first); });
  using Known = std::pair<const std::string, Entry>*;
  std::vector<Known> known;
  for (auto& entry : entries_) known.push_back(&entry);

  std::set<std::string> due;
  std::span<Known> rest = known;
  const auto take = [&](size_t count, auto comes_first, auto key) {
    count = std::min(count, rest.size());
    std::ranges::nth_element(rest, rest.begin() + static_cast<ptrdiff_t>(count), comes_first, key);
    for (const Known entry : rest.first(count)) {
      entry->second.listed_in_poll = poll_;
      due.insert(entry->first);
    }
    rest = rest.subspan(count);
  };
  take(kShare, std::greater(), [](Known entry) { return entry->second.last_change; });
  take(std::max(kShare, (known.size() + kLongestRound - 1) / kLongestRound), std::less(),
       [](Known entry) { return entry->second.listed_in_poll; });

  for (const std::string& name : partitions) {
    if (entries_.try_emplace(name, Entry{poll_, {poll_, 0}}).second) due.insert(name);
  }
  return due;
}

void ListingSchedule::NoteListed(const std::string& partition, int64_t newest_millis,
                                 bool has_grown) {
  auto& [poll, millis] = entries_.at(partition).last_change;
  if (has_grown) poll = poll_;
  millis = newest_millis;
}

}  // namespace inlet::files
