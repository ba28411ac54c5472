// Only the JSON reader includes this, as simdjson's header is costly.
#pragma once

#include <simdjson.h>

#include <cstring>
#include <string>
#include <string_view>

#include "base/text.h"
#include "formats/json/json_reader.h"
#include "types/json_tokens.h"

namespace inlet {

using JsonValue = simdjson::ondemand::value;

/// A JsonCursor walks one JSON text. simdjson's On-Demand parser checks only what is asked for;
/// visiting every value through this class checks the whole text.
class JsonCursor {
 public:
  struct Token {
    JsonToken kind;
    /// A string's text is unescaped, and valid until the next call of the cursor.
    std::string_view text;
  };

  /// Starts on an object or array. `root` is valid until the next call.
  Status Open(std::string_view json, JsonValue* root) {
    is_cut_ = Index(json, root) != simdjson::SUCCESS;
    if (!is_cut_) [[likely]]
      return Status::OK();
    // The fault may lie in what follows the first value, which does not count.
    return Check(Index(FirstJsonValue(json), root));
  }

  /// Returns whether text may follow the root, once that has been read.
  bool has_more_text() { return is_cut_ || !document_.at_end(); }

  /// Consumes the value, unless it is an object or array.
  Token Read(JsonValue& value) {
    std::string_view text = Trimmed(value.raw_json_token());
    switch (text.empty() ? '\0' : text.front()) {
      case '{':
        return {JsonToken::kObject, "{...}"};
      case '[':
        return {JsonToken::kArray, "[...]"};
      case '"': {
        text = {text.data() + 1, text.size() - 2};
        const bool valid = !value.get_raw_json_string().error() && Unescape(&text);
        return {valid ? JsonToken::kString : JsonToken::kInvalid, text};
      }
      default:
        return {ClassifyJsonAtom(text), text};
    }
  }

  /// Calls `visit(key, value)` for each member. The key is valid until the next call of the cursor.
  template <typename Visit>
  Status ForEachMember(JsonValue& value, const Visit& visit) {
    simdjson::ondemand::object object;
    ARROW_RETURN_NOT_OK(Enter(value.get_object().get(object)));
    for (auto member : object) {
      if (member.error()) [[unlikely]]
        return Check(member.error());
      simdjson::ondemand::field& field = member.value_unsafe();
      std::string_view key = escaped_key_ = field.escaped_key();
      if (!Unescape(&key)) [[unlikely]]
        return Invalid(key);
      ARROW_RETURN_NOT_OK(visit(key, field.value()));
    }
    --depth_;
    return Status::OK();
  }

  template <typename Visit>
  Status ForEachElement(JsonValue& value, const Visit& visit) {
    simdjson::ondemand::array array;
    ARROW_RETURN_NOT_OK(Enter(value.get_array().get(array)));
    for (auto element : array) {
      if (element.error()) [[unlikely]]
        return Check(element.error());
      ARROW_RETURN_NOT_OK(visit(element.value_unsafe()));
    }
    --depth_;
    return Status::OK();
  }

  /// Checks what is left of a value after Read.
  Status Skip(Token token, JsonValue& value) {
    const auto skip = [this](JsonValue& part) { return Skip(Read(part), part); };
    switch (token.kind) {
      case JsonToken::kObject:
        return ForEachMember(value, [&](std::string_view, JsonValue& part) { return skip(part); });
      case JsonToken::kArray:
        return ForEachElement(value, skip);
      case JsonToken::kInvalid:
        return Invalid(token.text);
      default:
        return Status::OK();
    }
  }

  /// Checks a value and gives its text, as it stands in the text given to Open.
  Result<std::string_view> Capture(JsonValue& value) {
    const std::string_view first = Trimmed(value.raw_json_token());
    const Token token = Read(value);
    ARROW_RETURN_NOT_OK(Skip(token, value));
    if (token.kind != JsonToken::kObject && token.kind != JsonToken::kArray) return Original(first);
    const char* next = nullptr;
    ARROW_RETURN_NOT_OK(Check(document_.current_location().get(next)));
    return Original(Trimmed({first.data(), next}));
  }

  /// Returns the key last visited, as it stands in the text given to Open.
  std::string_view written_key() const { return Original(escaped_key_); }

  static Status Invalid(std::string_view token) {
    return Error("malformed JSON at '{}'", Excerpt(token, 40));
  }

 private:
  static std::string_view Trimmed(std::string_view token) {
    const auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; };
    while (!token.empty() && is_space(token.back())) token.remove_suffix(1);
    return token;
  }

  simdjson::error_code Index(std::string_view json, JsonValue* root) {
    // simdjson reads past the end of its input.
    if (padded_.size() < json.size() + simdjson::SIMDJSON_PADDING) [[unlikely]] {
      padded_.resize(json.size() + json.size() / 4 + 1'024);
      SIMDJSON_TRY(parser_.allocate(padded_.size(), kMaxJsonDepth + 8));
    }
    std::memcpy(padded_.data(), json.data(), json.size());
    padded_[json.size()] = ' ';
    original_ = json.data();
    has_escapes_ = json.find('\\') != std::string_view::npos;
    depth_ = 0;
    SIMDJSON_TRY(parser_.iterate(padded_.data(), json.size(), padded_.size()).get(document_));
    return document_.get_value().get(*root);
  }

  std::string_view Original(std::string_view copy) const {
    return {original_ + (copy.data() - padded_.data()), copy.size()};
  }

  bool Unescape(std::string_view* text) {
    if (!has_escapes_ || text->find('\\') == std::string_view::npos) [[likely]]
      return true;
    if (!UnescapeJson(*text, &unescaped_)) return false;
    *text = unescaped_;
    return true;
  }

  Status Enter(simdjson::error_code error) {
    if (error == simdjson::SUCCESS && ++depth_ <= kMaxJsonDepth) [[likely]]
      return Status::OK();
    ARROW_RETURN_NOT_OK(Check(error));
    return Error("the JSON nests deeper than the limit of {} levels", kMaxJsonDepth);
  }

  static Status Check(simdjson::error_code error) {
    switch (error) {
      case simdjson::SUCCESS:
        return Status::OK();
      case simdjson::UTF8_ERROR:
        return Error("the JSON is not UTF-8");
      case simdjson::UNCLOSED_STRING:
        return Error("malformed JSON: it ends inside a string");
      case simdjson::UNESCAPED_CHARS:
        return Error("malformed JSON: a control character follows a backslash");
      case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
        return Error(
            "malformed JSON: it ends before its brackets close (in a file, a record is one line)");
      default:
        return Error("malformed JSON: a comma, colon, bracket or double quote is out of place");
    }
  }

  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document document_;
  std::string padded_;
  const char* original_ = nullptr;
  bool has_escapes_ = false;
  bool is_cut_ = false;
  int depth_ = 0;
  std::string_view escaped_key_;
  std::string unescaped_;
};

}  // namespace inlet
