#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/units.h"

namespace inlet {

/// The one declaration of an option. Checks, suggestions and the reference page come from it.
struct OptionSpec {
  /// A final `*` stands for any suffix, as in `properties.*`.
  std::string name;
  std::vector<std::string> old_names;
  /// As a user would write it.
  std::optional<std::string> default_value;
  /// If not empty, the only values allowed. They match in any case and are returned as here.
  std::vector<std::string> choices;
  std::string help;
};

/// T is std::string, bool, int64_t, double, Duration or MemorySize.
template <typename T>
struct Option : OptionSpec {
  explicit Option(OptionSpec spec) : OptionSpec(std::move(spec)) {}
};

using OptionList = std::vector<const OptionSpec*>;

/// Keys and values as text, each with the place that set it: a WITH clause, or the settings.
class Properties {
 public:
  struct Entry {
    std::string value;
    Span key_span;
    Span value_span;
  };

  Properties() = default;
  Properties(std::initializer_list<std::pair<std::string, std::string>> values);

  void Set(const std::string& key, std::string value, Span key_span = {}, Span value_span = {});
  void Erase(const std::string& key);
  /// Sets every entry of `other`, replacing those with the same key.
  void Merge(const Properties& other);

  const std::map<std::string, Entry, std::less<>>& entries() const { return entries_; }
  std::optional<std::string> GetText(std::string_view key) const;

  /// The entry that sets the option, under any of its names, or null.
  const Entry* FindEntry(const OptionSpec& option) const;
  /// Where the option's value was written, for errors about it.
  Span SpanOf(const OptionSpec& option) const;

  /// The value, else the default, else nothing. A malformed value is an error at its place.
  template <typename T>
  Result<std::optional<T>> Find(const Option<T>& option) const;
  /// As Find, but an option with neither value nor default is an error.
  template <typename T>
  Result<T> Get(const Option<T>& option) const;

  /// The entries whose key starts with `prefix`, without it.
  Properties WithoutPrefix(std::string_view prefix) const;

  /// One error for each key that is not in `known`, with the nearest known name.
  /// `owner` completes "unknown option for ...", as in "connector 'kafka'".
  std::vector<Status> UnknownKeys(const OptionList& known, std::string_view owner) const;
  /// The first of UnknownKeys.
  Status CheckKeys(const OptionList& known, std::string_view owner) const;

 private:
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace inlet
