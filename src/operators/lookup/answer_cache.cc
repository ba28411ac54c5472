#include "operators/lookup/answer_cache.h"

#include <utility>

namespace inlet {
namespace {

/// The budget takes a lock, so the cache asks it for this much at a time.
constexpr int64_t kReservationStep = 256 << 10;

}  // namespace

int64_t AnswerCache::Answer::bytes() const {
  constexpr size_t kLinkAndSlotBytes = 64;
  size_t total = sizeof(Answer) + kLinkAndSlotBytes + key.size();
  for (const std::string& row : rows) total += sizeof(std::string) + row.size();
  return static_cast<int64_t>(total);
}

const AnswerCache::Rows* AnswerCache::Find(std::string_view key, int64_t now) {
  const auto found = by_key_.find(key);
  if (found == by_key_.end() || HasExpired(*found->second, now)) return nullptr;
  answers_.splice(answers_.begin(), answers_, found->second);
  answers_.front().used = now;
  return &answers_.front().rows;
}

void AnswerCache::Put(std::string_view key, Rows rows, int64_t now) {
  if (const auto earlier = by_key_.find(key); earlier != by_key_.end()) Erase(earlier->second);
  if (rows.empty() && !limits_.keeps_missing_keys) return;
  Answer answer{std::string(key), std::move(rows), now, now};
  const auto has_room = [&] {
    return std::ssize(answers_) < limits_.max_rows.value_or(INT64_MAX) && Reserve(answer.bytes());
  };
  while (!answers_.empty() && (HasExpired(answers_.back(), now) || !has_room())) {
    Erase(std::prev(answers_.end()));
  }
  if (!has_room()) return;
  bytes_ += answer.bytes();
  answers_.push_front(std::move(answer));
  by_key_.emplace(answers_.front().key, answers_.begin());
}

bool AnswerCache::HasExpired(const Answer& answer, int64_t now) const {
  return Duration(now - answer.written) >= limits_.expire_after_write.value_or(Duration::max()) ||
         Duration(now - answer.used) >= limits_.expire_after_access.value_or(Duration::max());
}

bool AnswerCache::Reserve(int64_t more_bytes) {
  return bytes_ + more_bytes <= memory_.bytes() || memory_.TryGrow(more_bytes + kReservationStep);
}

void AnswerCache::Erase(Answers::iterator answer) {
  bytes_ -= answer->bytes();
  by_key_.erase(answer->key);
  answers_.erase(answer);
  if (memory_.bytes() > bytes_ + 4 * kReservationStep) memory_.Resize(bytes_ + kReservationStep);
}

}  // namespace inlet
