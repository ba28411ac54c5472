#include "connectors/datagen/field_options.h"

namespace inlet::datagen {

const Option<std::string> kKind({
    .name = "fields.#.kind",
    .default_value = "random",
    .choices = {"random", "sequence"},
    .help = "Whether column # is random or counts. The first sequence to end ends the table.",
});
const Option<int64_t> kStart({.name = "fields.#.start", .help = "A sequence's first number."});
const Option<int64_t> kEnd({.name = "fields.#.end", .help = "A sequence's last number."});
const Option<double> kMin({
    .name = "fields.#.min",
    .help = "The lowest random number. By default an integer type's lowest, and otherwise 0.",
});
const Option<double> kMax({
    .name = "fields.#.max",
    .help = "The highest random number. By default the type's highest.",
});
const Option<Duration> kMaxPast({
    .name = "fields.#.max-past",
    .default_value = "0 s",
    .help = "How far before now a timestamp may be.",
});
const Option<int64_t> kLength({
    .name = "fields.#.length",
    .help = "Of text and bytes (by default the type's, or 100) and of collections (3).",
});
const Option<bool> kVariableLength({
    .name = "fields.#.var-len",
    .default_value = "false",
    .help = "Whether text and bytes have a random length, from 1 to 'length'.",
});
const Option<double> kNullRate({
    .name = "fields.#.null-rate",
    .default_value = "0",
    .help = "The share of random values that are NULL.",
});

OptionList FieldOptions() {
  return {&kKind, &kStart, &kEnd, &kMin, &kMax, &kMaxPast, &kLength, &kVariableLength, &kNullRate};
}

Result<int64_t> GetInRange(const FieldPath& field_path, const OptionSpec& option, int64_t low,
                           int64_t high, std::optional<int64_t> fallback) {
  ARROW_ASSIGN_OR_RAISE(const int64_t value, field_path.Get<int64_t>(option, fallback));
  if (value >= low && value <= high) return value;
  return field_path.Refuse(option, fmt::format("must be from {} to {}", low, high));
}

}  // namespace inlet::datagen
