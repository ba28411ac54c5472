#include "functions/json/document.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "types/number_text.h"

namespace inlet {

void JsonNode::AppendChildrenTo(std::vector<const JsonNode*>* children) const {
  const size_t first = children->size();
  std::vector<std::string_view> keys;
  for (const JsonNode* child = this + 1; child < this + size; child += child->size) {
    children->push_back(child);
    if (token == JsonToken::kObject) keys.push_back(child->key);
  }
  const std::vector<size_t> kept = ResolveRepeatedKeys(keys);
  if (kept.empty()) return;
  for (size_t i = 0; i < kept.size(); ++i) (*children)[first + i] = (*children)[first + kept[i]];
  children->resize(first + kept.size());
}

const JsonNode* JsonNode::Member(std::string_view name) const {
  const JsonNode* found = nullptr;
  for (const JsonNode* child = this + 1; child < this + size; child += child->size) {
    if (token == JsonToken::kObject && child->key == name) found = child;
  }
  return found;
}

void JsonNode::AppendJson(std::string* out) const {
  if (token == JsonToken::kString) return AppendJsonString(text, out);
  if (!is_container()) return AppendText(out);
  const bool is_object = token == JsonToken::kObject;
  std::vector<const JsonNode*> children;
  AppendChildrenTo(&children);
  out->push_back(is_object ? '{' : '[');
  for (const JsonNode* child : children) {
    if (child != children.front()) out->push_back(',');
    if (is_object) {
      AppendJsonString(child->key, out);
      out->push_back(':');
    }
    child->AppendJson(out);
  }
  out->push_back(is_object ? '}' : ']');
}

void JsonNode::AppendText(std::string* out) const {
  if (is_container()) return AppendJson(out);
  if (token == JsonToken::kFraction) return AppendDouble(ParseDouble(text).value_or(NAN), out);
  out->append(token == JsonToken::kInteger && text == "-0" ? "0" : text);
}

const JsonNode* JsonDocument::Parse(std::string_view text) {
  rest_ = text;
  nodes_.clear();
  unescaped_.clear();
  return ParseValue({}, 0) ? nodes_.data() : nullptr;
}

bool JsonDocument::Accept(char character) {
  const auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; };
  rest_ = {std::ranges::find_if_not(rest_, is_space), rest_.end()};
  if (!rest_.starts_with(character)) return false;
  rest_.remove_prefix(1);
  return true;
}

bool JsonDocument::ParseValue(std::string_view key, int depth) {
  const size_t index = nodes_.size();
  JsonNode& node = nodes_.emplace_back(JsonNode{.key = key});
  if (Accept('"')) {
    node.token = JsonToken::kString;
    return ParseString(&node.text);
  }
  const bool is_object = Accept('{');
  if (is_object || Accept('[')) {
    node.token = is_object ? JsonToken::kObject : JsonToken::kArray;
    if (depth == kMaxDepth || !ParseChildren(is_object ? '}' : ']', depth + 1)) return false;
    nodes_[index].size = nodes_.size() - index;
    return true;
  }
  const auto is_part = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '+';
  };
  node.text = {rest_.begin(), std::ranges::find_if_not(rest_, is_part)};
  node.token = ClassifyJsonAtom(node.text);
  rest_.remove_prefix(node.text.size());
  // A number that stands alone must end with a space, as `2026/03` is no number.
  const bool runs_on = depth == 0 && node.is_number() && !rest_.empty() &&
                       static_cast<unsigned char>(rest_[0]) > ' ';
  return node.token != JsonToken::kInvalid && !runs_on;
}

bool JsonDocument::ParseChildren(char closer, int depth) {
  if (Accept(closer)) return true;
  do {
    std::string_view key;
    if (closer == '}' && !(Accept('"') && ParseString(&key) && Accept(':'))) return false;
    if (!ParseValue(key, depth)) return false;
  } while (Accept(','));
  return Accept(closer);
}

bool JsonDocument::ParseString(std::string_view* meaning) {
  bool has_escapes = false;
  size_t end = 0;
  for (; end < rest_.size() && rest_[end] != '"'; ++end) {
    if (static_cast<unsigned char>(rest_[end]) < ' ') return false;
    if (rest_[end] != '\\') continue;
    has_escapes = true;
    ++end;
  }
  if (end >= rest_.size()) return false;
  *meaning = rest_.substr(0, end);
  rest_.remove_prefix(end + 1);
  if (!has_escapes) return true;
  if (!UnescapeJson(*meaning, &unescaped_.emplace_back())) return false;
  *meaning = unescaped_.back();
  return true;
}

}  // namespace inlet
