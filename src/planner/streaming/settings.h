#pragma once

#include <optional>

#include "base/options.h"
#include "operators/keyed/keyed_spec.h"

namespace inlet::planner {

/// These are the session's settings for operators on streams.
struct StreamingSettings {
  enum class Materialize { kNever, kWhereNeeded, kAlways };

  /// 0 means that nothing expires.
  Duration ttl{0};
  std::optional<MiniBatch> mini_batch;
  Materialize materialize = Materialize::kWhereNeeded;
  bool keeps_dead_letters = false;
  /// This names a setting that asks for more than one result of a window, if any does.
  std::string extra_firing = {};

  static Result<StreamingSettings> Make(const Properties& settings);
  static OptionList Options();
};

}  // namespace inlet::planner
