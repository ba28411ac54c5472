#include "runtime/exchange/watermark_valve.h"

#include <algorithm>
#include <utility>

namespace inlet {

size_t WatermarkValve::AddInput() {
  inputs_.emplace_back(Watermark());
  has_changed_ = true;
  return inputs_.size() - 1;
}

void WatermarkValve::Set(size_t input, Watermark watermark) {
  if (!inputs_[input] || inputs_[input] == watermark) return;
  inputs_[input] = watermark;
  is_used_ = has_changed_ = true;
}

void WatermarkValve::Remove(size_t input) {
  inputs_[input].reset();
  has_changed_ = true;
}

std::optional<Watermark> WatermarkValve::Advance() {
  if (!is_used_ || !std::exchange(has_changed_, false)) return std::nullopt;
  std::optional<int64_t> lowest_active;
  std::optional<int64_t> highest;
  for (const std::optional<Watermark>& input : inputs_) {
    if (!input) continue;
    highest = std::max(highest.value_or(input->millis), input->millis);
    if (!input->is_idle) lowest_active = std::min(lowest_active.value_or(INT64_MAX), input->millis);
  }
  if (!highest) return std::nullopt;
  const Watermark next{std::max(output_.millis, lowest_active.value_or(*highest)), !lowest_active};
  if (std::exchange(output_, next) == next) return std::nullopt;
  return next;
}

}  // namespace inlet
