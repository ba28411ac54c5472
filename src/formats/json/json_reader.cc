#include "formats/json/json_reader.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "formats/json/json_cursor.h"
#include "formats/json/plain_rows.h"
#include "types/number_text.h"

namespace inlet {
namespace {

using Token = JsonCursor::Token;

/// Where a JSON value goes.
struct Target {
  Target() = default;
  Target(std::string key, ColumnBuffer* buffer) : name(std::move(key)), column(buffer) {
    if (column == nullptr) return;
    const Type& type = column->type();
    for (size_t i = 0; i < column->children().size(); ++i) {
      children.emplace_back(type.id == TypeId::kRow ? type.fields[i].name : "",
                            &column->children()[i]);
    }
    IndexChildren();
  }

  void IndexChildren() {
    for (size_t i = 0; i < children.size(); ++i) by_name.emplace(children[i].name, i);
  }

  std::string name;
  /// Null for a field that is declared but not wanted.
  ColumnBuffer* column = nullptr;
  std::vector<Target> children;
  std::unordered_map<std::string_view, size_t> by_name;
};

// From its first character, or empty.
std::string_view SkipBlanks(std::string_view json) {
  if (json.starts_with('{')) [[likely]]
    return json;
  if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);
  return json.substr(std::min(json.find_first_not_of(" \t\r\n"), json.size()));
}

Status NotAnObject(std::string_view json) {
  return Error("expected a JSON object, not '{}'", Excerpt(json, 40));
}

void PrintFraction(std::string_view token, std::string* out) {
  const double value = ParseDouble(token).value_or(0);
  const std::string_view quote = std::isfinite(value) ? "" : "\"";
  out->append(quote);
  AppendDouble(value, out);
  out->append(quote);
}

// Only INT and BIGINT take a fraction, and drop it.
bool AppendTruncated(std::string_view token, ColumnBuffer* column) {
  const TypeId type = column->type().id;
  if (type != TypeId::kInt && type != TypeId::kBigInt) return false;
  const double value = ParseDouble(token).value_or(NAN);
  return std::abs(value) < 0x1p63 && column->AppendInteger(static_cast<int64_t>(value));
}

class Reader final : public JsonReader {
 public:
  Reader(JsonOptions options, const Fields& declared, ColumnBuffer* rows, BadFields* bad_fields)
      : options_(std::move(options)),
        bad_fields_(bad_fields),
        plain_(PlainRows::Make(options_, declared, rows)) {
    root_.column = rows;
    for (const Field& field : declared) {
      const auto column = std::ranges::find(rows->children(), field.name, &ColumnBuffer::path);
      root_.children.emplace_back(field.name,
                                  column == rows->children().end() ? nullptr : &*column);
    }
    root_.IndexChildren();
  }

  Status ReadRows(std::string_view json) override {
    if (--plain_pause_ < 0) [[likely]] {
      const bool is_read = plain_->Read(json);
      // Where most records are declined, few are tried.
      declined_in_a_row_ = is_read ? 0 : std::min(declined_in_a_row_ + 1, 100);
      plain_pause_ = declined_in_a_row_ / 2;
      if (is_read) return Status::OK();
    }
    json = SkipBlanks(json);
    if (json.empty()) return Status::OK();
    if (json.front() != '{' && json.front() != '[') return NotAnObject(json);
    JsonValue root;
    ARROW_RETURN_NOT_OK(cursor_.Open(json, &root));
    if (json.front() == '{') [[likely]]
      return ReadRow(root, root_);
    if (!options_.array_as_rows) {
      return Error("expected a JSON object, not an array; '{}' = 'true' reads its elements as rows",
                   options_.array_as_rows_name);
    }
    return cursor_.ForEachElement(root, [&](JsonValue& element) {
      const Token token = cursor_.Read(element);
      return token.kind == JsonToken::kObject ? ReadRow(element, root_) : NotAnObject(token.text);
    });
  }

  Status ReadFields(std::string_view json) override {
    if (!json.starts_with('{')) return NotAnObject(json);
    JsonValue root;
    ARROW_RETURN_NOT_OK(cursor_.Open(json, &root));
    return ReadMembers(root, root_);
  }

  Status ReadValue(std::string_view json, ColumnBuffer* column) override {
    // The cursor starts on brackets only.
    wrapped_.assign("[").append(json).append("]");
    JsonValue root;
    ARROW_RETURN_NOT_OK(cursor_.Open(wrapped_, &root));
    const Target& target = lone_targets_.try_emplace(column, "", column).first->second;
    return cursor_.ForEachElement(root, [&](JsonValue& value) { return Read(value, target); });
  }

  Status Split(std::string_view json, std::vector<JsonPart>* parts) override {
    parts->clear();
    json = SkipBlanks(json);
    if (!json.starts_with('{') && !json.starts_with('[')) return NotAnObject(json);
    JsonValue root;
    ARROW_RETURN_NOT_OK(cursor_.Open(json, &root));
    const auto capture = [&](std::string_view key, JsonValue& value) {
      return cursor_.Capture(value).Value(&parts->emplace_back(key).value);
    };
    if (json.front() == '[') {
      return cursor_.ForEachElement(root, [&](JsonValue& value) { return capture("", value); });
    }
    return cursor_.ForEachMember(root, [&](std::string_view, JsonValue& value) {
      return capture(cursor_.written_key(), value);
    });
  }

 private:
  Status Read(JsonValue& value, const Target& target) {
    const Token token = cursor_.Read(value);
    ColumnBuffer* column = target.column;
    if (column == nullptr) return cursor_.Skip(token, value);
    switch (token.kind) {
      case JsonToken::kInvalid:
        return WithContext(JsonCursor::Invalid(token.text),
                           fmt::format("field '{}'", column->path()));
      case JsonToken::kNull:
        column->AppendNull();
        return Status::OK();
      case JsonToken::kObject:
      case JsonToken::kArray:
        return ReadNested(token, value, target);
      case JsonToken::kString:
        if (ParseField(token.text, options_.style.standard, column)) return Status::OK();
        return BadField(token, column);
      default:
        return AppendAtom(token, column) ? Status::OK() : BadField(token, column);
    }
  }

  bool AppendAtom(Token token, ColumnBuffer* column) {
    const Type& type = column->type();
    if (token.kind == JsonToken::kFraction) {
      if (type.is_integer()) return AppendTruncated(token.text, column);
      if (type.is_string() && options_.reprint_fractions) {
        printed_.clear();
        AppendDouble(ParseDouble(token.text).value_or(0), &printed_);
        token.text = printed_;
      }
    }
    return !type.is_binary() && ParseField(token.text, options_.style.standard, column);
  }

  Status BadField(Token token, ColumnBuffer* column) {
    return bad_fields_->Handle(token.text, column, [&] {
      return AdviseOnField(token.text, column->type(), options_.style.standard,
                           options_.standard_name);
    });
  }

  Status ReadNested(Token token, JsonValue& value, const Target& target) {
    ColumnBuffer* column = target.column;
    const TypeId type = column->type().id;
    if (token.kind == JsonToken::kObject) {
      if (type == TypeId::kRow) return ReadRow(value, target);
      if (type == TypeId::kMap || type == TypeId::kMultiset) return ReadMap(value, target);
    } else if (type == TypeId::kArray) {
      ARROW_RETURN_NOT_OK(cursor_.ForEachElement(
          value, [&](JsonValue& element) { return Read(element, target.children[0]); }));
      column->CloseCollection();
      return Status::OK();
    }
    if (column->type().is_string()) {
      printed_.clear();
      member_starts_.clear();
      ARROW_RETURN_NOT_OK(Print(token, value));
      column->AppendBytes(printed_);
      return Status::OK();
    }
    ARROW_RETURN_NOT_OK(cursor_.Skip(token, value));
    return BadField(token, column);
  }

  Status ReadMembers(JsonValue& object, const Target& row) {
    const int64_t index = row.column->length();
    size_t next = 0;
    return cursor_.ForEachMember(object, [&](std::string_view key, JsonValue& value) {
      if (next >= row.children.size() || row.children[next].name != key) {
        auto found = row.by_name.find(key);
        if (options_.lowers_keys && found == row.by_name.end())
          found = row.by_name.find(ToLower(key));
        if (found == row.by_name.end()) return cursor_.Skip(cursor_.Read(value), value);
        next = found->second;
      }
      const Target& field = row.children[next++];
      // Of a repeated key, the last counts.
      if (field.column != nullptr && field.column->length() > index) field.column->Truncate(index);
      return Read(value, field);
    });
  }

  Status ReadRow(JsonValue& object, const Target& row) {
    ARROW_RETURN_NOT_OK(ReadMembers(object, row));
    if (options_.fail_on_missing) {
      for (const ColumnBuffer& field : row.column->children()) {
        if (field.length() > row.column->length()) continue;
        return Error("field '{}' is missing; '{}' = 'false' reads it as NULL", field.path(),
                     options_.fail_on_missing_name);
      }
    }
    row.column->CloseRow();
    return Status::OK();
  }

  Status ReadMap(JsonValue& object, const Target& map) {
    ColumnBuffer& keys = *map.children[0].column;
    const int64_t first = keys.length();
    ARROW_RETURN_NOT_OK(cursor_.ForEachMember(object, [&](std::string_view key, JsonValue& value) {
      keys.AppendBytes(key);
      return Read(value, map.children[1]);
    }));
    keys_.clear();
    for (int64_t i = first; i < keys.length(); ++i) keys_.push_back(keys.BytesAt(i));
    if (const std::vector<size_t> winners = ResolveRepeatedKeys(keys_); !winners.empty()) {
      for (ColumnBuffer& child : map.column->children()) child.KeepOnly(first, winners);
    }
    map.column->CloseCollection();
    return Status::OK();
  }

  // Appends a value to `printed_` as Jackson prints a tree.
  Status Print(Token token, JsonValue& value) {
    switch (token.kind) {
      case JsonToken::kInvalid:
        return JsonCursor::Invalid(token.text);
      case JsonToken::kObject:
        return PrintObject(value);
      case JsonToken::kArray:
        printed_.push_back('[');
        ARROW_RETURN_NOT_OK(
            cursor_.ForEachElement(value, [&](JsonValue& element) { return PrintPart(element); }));
        CloseBracket(']');
        break;
      case JsonToken::kString:
        AppendJsonString(token.text, &printed_);
        break;
      case JsonToken::kFraction:
        PrintFraction(token.text, &printed_);
        break;
      default:
        printed_.append(token.text == "-0" ? "0" : token.text);
    }
    return Status::OK();
  }

  Status PrintPart(JsonValue& value) {
    ARROW_RETURN_NOT_OK(Print(cursor_.Read(value), value));
    printed_.push_back(',');
    return Status::OK();
  }

  void CloseBracket(char bracket) {
    if (printed_.back() == ',') printed_.pop_back();
    printed_.push_back(bracket);
  }

  Status PrintObject(JsonValue& object) {
    const size_t first = member_starts_.size();
    printed_.push_back('{');
    ARROW_RETURN_NOT_OK(cursor_.ForEachMember(object, [&](std::string_view key, JsonValue& value) {
      const size_t start = printed_.size();
      AppendJsonString(key, &printed_);
      member_starts_.push_back({.key = start, .colon = printed_.size()});
      printed_.push_back(':');
      return PrintPart(value);
    }));
    DropRepeatedMembers(std::span(member_starts_).subspan(first));
    member_starts_.resize(first);
    CloseBracket('}');
    return Status::OK();
  }

  struct MemberStart {
    size_t key = 0;
    size_t colon = 0;
  };

  // The members are the last things in `printed_`.
  void DropRepeatedMembers(std::span<const MemberStart> members) {
    keys_.clear();
    for (const auto [key, colon] : members) keys_.emplace_back(&printed_[key], colon - key);
    const std::vector<size_t> winners = ResolveRepeatedKeys(keys_);
    if (winners.empty()) return;
    std::string kept;
    for (const size_t i : winners) {
      const size_t end = i + 1 < members.size() ? members[i + 1].key : printed_.size();
      kept.append(printed_, members[i].key, end - members[i].key);
    }
    printed_.replace(members.front().key, std::string::npos, kept);
  }

  JsonOptions options_;
  BadFields* bad_fields_;
  std::unique_ptr<PlainRows> plain_;
  int declined_in_a_row_ = 0;
  int plain_pause_ = 0;
  Target root_;
  std::unordered_map<ColumnBuffer*, Target> lone_targets_;
  JsonCursor cursor_;
  // Kept between rows for their capacity.
  std::string wrapped_;
  std::string printed_;
  std::vector<MemberStart> member_starts_;
  std::vector<std::string_view> keys_;
};

}  // namespace

std::unique_ptr<JsonReader> JsonReader::Make(const JsonOptions& options, const Fields& declared,
                                             ColumnBuffer* rows, BadFields* bad_fields) {
  return std::make_unique<Reader>(options, declared, rows, bad_fields);
}

}  // namespace inlet
