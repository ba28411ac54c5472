#pragma once

#include <absl/container/flat_hash_map.h>

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_budget.h"
#include "runtime/api/lookup.h"

namespace inlet {

/// An answer cache keeps the rows that a table gave for recent keys, both in the key encoder's
/// form. It forgets the key that was used longest ago when it is full, or when memory is short.
class AnswerCache {
 public:
  using Rows = std::vector<std::string>;

  AnswerCache(const PartialCache& limits, MemoryBudget* memory)
      : limits_(limits), memory_(memory, MemoryReservation::Kind::kPinned) {}

  /// Returns the key's rows, which may be none, or null if it is not cached. They stay valid until
  /// the next Put. `now` is in milliseconds.
  const Rows* Find(std::string_view key, int64_t now);
  void Put(std::string_view key, Rows rows, int64_t now);

 private:
  struct Answer {
    std::string key;
    Rows rows;
    int64_t written = 0;
    int64_t used = 0;

    int64_t bytes() const;
  };
  using Answers = std::list<Answer>;

  bool HasExpired(const Answer& answer, int64_t now) const;
  /// Returns whether the cache may grow by this much.
  bool Reserve(int64_t more_bytes);
  void Erase(Answers::iterator answer);

  const PartialCache limits_;
  /// The answer that was used last is first.
  Answers answers_;
  absl::flat_hash_map<std::string_view, Answers::iterator> by_key_;
  int64_t bytes_ = 0;
  MemoryReservation memory_;
};

}  // namespace inlet
