// The options of one column, `fields.<name>.*`.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"
#include "types/type.h"

namespace inlet::datagen {

extern const Option<std::string> kKind;
extern const Option<int64_t> kStart;
extern const Option<int64_t> kEnd;
extern const Option<double> kMin;
extern const Option<double> kMax;
extern const Option<Duration> kMaxPast;
extern const Option<int64_t> kLength;
extern const Option<bool> kVariableLength;
extern const Option<double> kNullRate;

/// With `#` for the column's name.
OptionList FieldOptions();

/// A field path names a column or a part of one, whose options are under that path: `tags.element`.
struct FieldPath {
  std::string path;
  const Type& type;
  const Properties& options;
  std::deque<OptionSpec>& known;

  FieldPath Child(std::string_view name, const Type& child) const {
    return {fmt::format("{}.{}", path, name), child, options, known};
  }

  OptionSpec Named(OptionSpec option) const {
    option.name.replace(option.name.find('#'), 1, path);
    return option;
  }

  /// T may differ from the declaration's, as a minimum has the column's type.
  template <typename T>
  Result<T> Get(const OptionSpec& option, std::optional<T> fallback = std::nullopt) const {
    const Option<T> named(known.emplace_back(Named(option)));
    if (fallback && options.FindEntry(named) == nullptr) return *fallback;
    return options.Get(named);
  }

  Status Refuse(const OptionSpec& option, std::string_view problem) const {
    const OptionSpec named = Named(option);
    return ErrorAt(options.SpanOf(named), "option '{}' {}", named.name, problem);
  }
};

Result<int64_t> GetInRange(const FieldPath& field_path, const OptionSpec& option, int64_t low,
                           int64_t high, std::optional<int64_t> fallback = std::nullopt);

}  // namespace inlet::datagen
