#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/units.h"

namespace inlet {

/// An OptionSpec declares an option. Checks, suggestions and the reference page come from it.
struct OptionSpec {
  /// A final `*` stands for any suffix, as in `properties.*`.
  std::string name;
  std::vector<std::string> old_names;
  /// The default is text, as a user would write it.
  std::optional<std::string> default_value;
  /// If there are choices, no other value is allowed. They match in any case, and are returned as
  /// they are spelled here.
  std::vector<std::string> choices;
  std::string help;
};

/// An Option has values of type T: std::string, bool, int64_t, double, Duration or MemorySize.
template <typename T>
struct Option : OptionSpec {
  explicit Option(OptionSpec spec) : OptionSpec(std::move(spec)) {}
};

using OptionList = std::vector<const OptionSpec*>;

/// Properties are the keys and values of a WITH clause or of the settings. Each entry remembers
/// where it was written, for errors.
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

  /// Returns the entry that sets the option, under any of its names, or null.
  const Entry* FindEntry(const OptionSpec& option) const;
  /// Returns where the option's value was written, for errors about it.
  Span SpanOf(const OptionSpec& option) const;

  /// Returns the option's value, else its default, else nothing. A malformed value is an error.
  template <typename T>
  Result<std::optional<T>> Find(const Option<T>& option) const;
  /// Get is like Find, but an option with neither value nor default is an error.
  template <typename T>
  Result<T> Get(const Option<T>& option) const;

  /// Returns the entries whose key starts with `prefix`, and removes it from their keys.
  Properties WithoutPrefix(std::string_view prefix) const;

  /// Returns one error for each key that is not in `known`, with the nearest known name. `owner`
  /// completes "unknown option for ...", as in "connector 'kafka'".
  std::vector<Status> UnknownKeys(const OptionList& known, std::string_view owner) const;
  /// Returns the first error of UnknownKeys, or OK.
  Status CheckKeys(const OptionList& known, std::string_view owner) const;

 private:
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace inlet
