#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "types/json_tokens.h"

namespace inlet {

/// A JsonNode is a JSON value. Those inside it follow it in memory, so copying a range of nodes
/// copies a value.
struct JsonNode {
  JsonToken token = JsonToken::kNull;
  /// The text is a number or a word as written, or what a string means.
  std::string_view text = "null";
  /// Only a member of an object has a key.
  std::string_view key;
  /// The size counts this node and all inside it.
  size_t size = 1;

  bool is_container() const { return token == JsonToken::kObject || token == JsonToken::kArray; }
  bool is_number() const { return token == JsonToken::kInteger || token == JsonToken::kFraction; }

  /// Appends the elements or members. Of members with one key, the last counts, at the position of
  /// the first.
  void AppendChildrenTo(std::vector<const JsonNode*>* children) const;
  /// Returns the member with that key, or null if there is none or this is not an object.
  const JsonNode* Member(std::string_view name) const;

  /// Appends the value as Jackson writes it: no spaces, and each fraction as a double.
  void AppendJson(std::string* out) const;
  /// Acts as AppendJson, but appends a string without its quotes.
  void AppendText(std::string* out) const;
};

/// A JsonDocument parses one text after another, reusing its memory. The nodes refer to the text.
class JsonDocument {
 public:
  /// Deeper text counts as broken.
  static constexpr int kMaxDepth = 1'000;

  /// Returns the first value, or null if that is broken. As in Flink, what follows it is ignored.
  const JsonNode* Parse(std::string_view text);

 private:
  bool ParseValue(std::string_view key, int depth);
  bool ParseChildren(char closer, int depth);
  bool ParseString(std::string_view* meaning);
  bool Accept(char character);

  std::string_view rest_;
  std::vector<JsonNode> nodes_;
  std::deque<std::string> unescaped_;
};

}  // namespace inlet
