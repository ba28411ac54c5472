// Values for one column, by its type and its `fields.<name>.*` options.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <random>

#include "connectors/datagen/field_options.h"
#include "types/batch.h"
#include "types/type.h"

namespace inlet::datagen {

/// A draw holds what a generator makes values from.
struct Draw {
  std::mt19937_64& random;
  /// The number of the first row, counted from 0 over the job's life.
  int64_t first_row = 0;
  int64_t now_millis = 0;
};

struct Generator {
  /// Thread-safe.
  std::function<Result<ArrayPtr>(const Draw& draw, int64_t count)> generate;
  /// About the most that one value takes.
  double value_bytes = 16;
  /// How many values a sequence has.
  std::optional<int64_t> length;
};

/// Whole numbers, both bounds included.
Generator RandomBetween(const Type& type, int64_t min, int64_t max);
Result<Generator> MakeRandom(const FieldPath& field_path);

/// Adds the options that apply to this column to `known`.
Result<Generator> MakeGenerator(const Field& column, const Properties& options,
                                std::deque<OptionSpec>& known);

}  // namespace inlet::datagen
