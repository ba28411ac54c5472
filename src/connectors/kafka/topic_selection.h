#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/options.h"

namespace inlet::kafka {

/// Returns whether Kafka allows the name.
Status CheckTopicName(const std::string& name);

/// A TopicSelection is a table's `topic` or `topic-pattern`. Cheap to copy; thread-safe.
class TopicSelection {
 public:
  static Result<TopicSelection> Parse(const Properties& options);
  static TopicSelection Of(std::set<std::string> names);
  /// Returns the selection that has this identity, or nothing if it is not Kafka's.
  static std::optional<TopicSelection> FromIdentity(std::string_view identity);

  /// Returns none for a pattern.
  const std::set<std::string>& names() const { return names_; }
  bool is_pattern() const { return names_.empty(); }
  bool Matches(const std::string& topic) const;

  /// Returns the names with semicolons between them, or the pattern.
  const std::string& text() const { return text_; }
  /// Part of a job's identity.
  std::string identity() const { return (is_pattern() ? "kafka-pattern:" : "kafka:") + text_; }

 private:
  struct Pattern;

  std::set<std::string> names_;
  std::string text_;
  std::shared_ptr<const Pattern> pattern_;
};

}  // namespace inlet::kafka
