#include "operators/changelog/keep_last.h"

#include <utility>

namespace inlet {

void KeepLast::Apply(Slots keys, std::span<const RowKind> kinds) {
  for (size_t at = 0; at < keys.size(); ++at) {
    if (keys[at] >= top_.size()) top_.resize(size_t{keys[at]} + 1, kNoRow);
    const bool adds = Adds(kinds[at]);
    int64_t& latest = top_[keys[at]];
    if (latest != kNoRow && (unique_ || !adds)) {
      stands_[latest] = false;
      --standing_rows_;
      latest = below_[latest];
    }
    below_.push_back(adds ? std::exchange(latest, std::ssize(stands_)) : kNoRow);
    stands_.push_back(adds);
    standing_rows_ += adds ? 1 : 0;
  }
}

int64_t KeepLast::memory_bytes() const {
  return static_cast<int64_t>((top_.capacity() + below_.capacity()) * sizeof(int64_t));
}

}  // namespace inlet
