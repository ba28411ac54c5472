#include "runtime/api/abilities/inspection.h"

#include <algorithm>

namespace inlet {

bool WriteMark::IsPast(const WriteMark& other) const {
  if (time != other.time || time == 0) return time > other.time;
  return std::ranges::any_of(counts, [&](const auto& count) {
    const auto known = other.counts.find(count.first);
    return known == other.counts.end() || count.second > known->second;
  });
}

void WriteMark::Raise(const WriteMark& other) {
  if (other.time > time) *this = other;
  if (other.time != time || time == 0) return;
  for (const auto& [name, count] : other.counts) counts[name] = std::max(counts[name], count);
}

Result<SinkContent> InspectSink(const Sink& sink, bool thorough) {
  const auto* inspected = FindAbility<SupportsInspection>(&sink);
  return inspected != nullptr ? inspected->Inspect(thorough) : SinkContent();
}

}  // namespace inlet
