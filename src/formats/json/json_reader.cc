#include "formats/json/json_reader.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "formats/json/fast_path.h"
#include "formats/json/json_cursor.h"
#include "formats/json/lenient_text.h"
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
  const ConnectType* connect_type = nullptr;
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

bool IsConnectValue(JsonToken kind, const ConnectType& type) {
  if (type.id != TypeId::kDecimal) return kind == JsonToken::kInteger;
  return kind == JsonToken::kString || kind == JsonToken::kObject;
}

bool HasDecimal(const Type& type) {
  return type.id == TypeId::kDecimal || std::ranges::any_of(type.fields, HasDecimal, &Field::type);
}

// Jackson's trees hold a BigDecimal without its trailing zeros. False if it has too many digits.
bool PrintExactFraction(std::string_view token, std::string* out) {
  const size_t mark = std::min(token.find_first_of("eE"), token.size());
  const size_t point = std::min(token.find('.'), mark - 1);
  const std::optional<int64_t> exponent =
      mark < token.size() ? ParseInteger(token.substr(mark + 1)) : 0;
  if (!exponent || !std::in_range<int16_t>(*exponent)) return false;
  int scale = static_cast<int>(mark - point - 1) - static_cast<int>(*exponent);
  std::optional<Int128> digits = ParseDecimal(token, 38, scale).unscaled;
  if (!digits) return false;
  for (; *digits != 0 && *digits % 10 == 0; *digits /= 10) --scale;
  AppendScientificDecimal(*digits, *digits == 0 ? 0 : scale, out);
  return true;
}

class Reader final : public JsonReader {
 public:
  Reader(JsonOptions options, const Fields& declared, ColumnBuffer* rows, BadFields* bad_fields)
      : options_(std::move(options)),
        bad_fields_(bad_fields),
        keeps_digits_(std::ranges::any_of(declared, HasDecimal, &Field::type)),
        fast_path_(JsonFastPath::Make(options_, declared, rows)) {
    root_.column = rows;
    for (const Field& field : declared) {
      const auto column = std::ranges::find(rows->children(), field.name, &ColumnBuffer::path);
      root_.children.emplace_back(field.name,
                                  column == rows->children().end() ? nullptr : &*column);
    }
    root_.IndexChildren();
  }

  Status ReadRows(std::string_view json) override {
    if (--fast_path_pause_ < 0) [[likely]] {
      const bool is_read = fast_path_->Read(json);
      // Where most records are declined, few are tried.
      declined_in_a_row_ = is_read ? 0 : std::min(declined_in_a_row_ + 1, 100);
      fast_path_pause_ = declined_in_a_row_ / 2;
      if (is_read) return Status::OK();
    }
    json = SkipBlanks(lenient_.ToUtf8(json));
    if (json.empty()) return Status::OK();
    JsonValue root;
    ARROW_RETURN_NOT_OK(Open(&json, &root));
    ARROW_RETURN_NOT_OK(json.front() == '{' ? ReadRow(root, root_) : ReadArrayOfRows(root));
    NoteIgnoredRecord(json);
    return Status::OK();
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
    json = SkipBlanks(lenient_.ToUtf8(json));
    JsonValue root;
    ARROW_RETURN_NOT_OK(Open(&json, &root));
    const auto capture = [&](std::string_view key, JsonValue& value) {
      return cursor_.Capture(value).Value(&parts->emplace_back(key).value);
    };
    if (json.front() == '[') {
      return cursor_.ForEachElement(root, [&](JsonValue& value) { return capture("", value); });
    }
    ARROW_RETURN_NOT_OK(cursor_.ForEachMember(root, [&](std::string_view, JsonValue& value) {
      return capture(cursor_.written_key(), value);
    }));
    NoteIgnoredRecord(json);
    return Status::OK();
  }

  void UseConnectTypes(const ConnectTypes& types) override {
    is_debezium_ = true;
    for (Target& field : root_.children) {
      const auto found = types.find(field.name);
      field.connect_type = found == types.end() ? nullptr : &found->second;
    }
  }

 private:
  // Text that only Jackson takes is replaced by its strict form.
  Status Open(std::string_view* json, JsonValue* root) {
    if (!json->starts_with('{') && !json->starts_with('[')) return NotAnObject(*json);
    if (cursor_.Open(*json, root).ok()) [[likely]]
      return Status::OK();
    *json = lenient_.EscapeStrings(*json);
    return cursor_.Open(*json, root);
  }

  void NoteIgnoredRecord(std::string_view json) {
    if (!cursor_.has_more_text()) [[likely]]
      return;
    const std::string_view rest = Trim(json.substr(FirstJsonValue(json).size()));
    if (rest.find('{') == std::string_view::npos) return;
    bad_fields_->Note([&] {
      return fmt::format(
          "as in Flink, what follows the first JSON value of a record is ignored: '{}'",
          Excerpt(rest, 60));
    });
  }

  Status ReadArrayOfRows(JsonValue& root) {
    if (!options_.array_as_rows) {
      return Error("expected a JSON object, not an array; '{}' = 'true' reads its elements as rows",
                   options_.array_as_rows_name);
    }
    return cursor_.ForEachElement(root, [&](JsonValue& element) {
      const Token token = cursor_.Read(element);
      return token.kind == JsonToken::kObject ? ReadRow(element, root_) : NotAnObject(token.text);
    });
  }

  Status Read(JsonValue& value, const Target& target) {
    const Token token = cursor_.Read(value);
    ColumnBuffer* column = target.column;
    if (column == nullptr) return cursor_.Skip(token, value);
    if (target.connect_type != nullptr && IsConnectValue(token.kind, *target.connect_type))
        [[unlikely]] {
      return ReadConnectValue(token, value, target);
    }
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
      if (type.is_string() && options_.builds_tree) {
        printed_.clear();
        PrintFraction(token.text, /*quote=*/"");
        token.text = printed_;
      }
    } else if (token.text == "-0" && options_.builds_tree) {
      token.text = "0";
    }
    return !type.is_binary() && ParseField(token.text, options_.style.standard, column);
  }

  // Only INT and BIGINT take a fraction, and drop it.
  bool AppendTruncated(std::string_view token, ColumnBuffer* column) {
    const TypeId type = column->type().id;
    if (type != TypeId::kInt && type != TypeId::kBigInt) return false;
    const double value = ParseDouble(token).value_or(NAN);
    if (!(std::abs(value) < 0x1p63)) return false;
    auto whole = static_cast<int64_t>(value);
    if (options_.builds_tree && keeps_digits_ && token.find_first_of("eE") == token.npos) {
      whole = ParseInteger(token.substr(0, token.find('.'))).value_or(whole);
    }
    if (!column->AppendInteger(whole)) return false;
    if (value != std::trunc(value)) NoteAltered(token, *column, "loses its fraction");
    return true;
  }

  void NoteAltered(std::string_view text, const ColumnBuffer& column, std::string_view outcome) {
    bad_fields_->Note([&] {
      return fmt::format("field '{}': as in Flink, '{}' {} in a column of type {}", column.path(),
                         Excerpt(text, 60), outcome, column.type().WithNullable(true).ToString());
    });
  }

  Status BadField(Token token, ColumnBuffer* column) {
    const Type& type = column->type();
    if (options_.builds_tree && (type.id == TypeId::kMap || type.id == TypeId::kMultiset)) {
      column->CloseCollection();
      NoteAltered(token.text, *column, "is an empty map");
      return Status::OK();
    }
    if (options_.builds_tree && type.is_binary() && token.kind != JsonToken::kString) {
      column->AppendNull();
      NoteAltered(token.text, *column, "is NULL");
      return Status::OK();
    }
    const auto advise = [&] {
      std::string advice = is_debezium_ ? AdviseOnConnectValue(token.text, type) : "";
      if (!advice.empty()) return advice;
      return AdviseOnField(token.text, type, options_.style.standard, options_.standard_name);
    };
    const bool is_nested = token.kind == JsonToken::kObject || token.kind == JsonToken::kArray;
    return is_nested && !options_.builds_tree ? bad_fields_->Handle(token.text, column, advise)
                                              : bad_fields_->HandleText(token.text, column, advise);
  }

  // A decimal is base64, or an object that also holds its scale. A time is a whole number.
  Status ReadConnectValue(Token token, JsonValue& value, const Target& target) {
    ConnectType type = *target.connect_type;
    std::string text(token.text);
    if (token.kind == JsonToken::kObject) {
      ARROW_RETURN_NOT_OK(cursor_.ForEachMember(value, [&](std::string_view key, JsonValue& part) {
        const bool is_scale = key == "scale";
        const bool is_value = key == "value";
        const Token member = cursor_.Read(part);
        if (is_scale) type.scale = static_cast<int>(ParseInteger(member.text).value_or(0));
        if (is_value) text = member.text;
        return cursor_.Skip(member, part);
      }));
    }
    text = type.Spell(text, options_.style.standard).value_or(text);
    if (ParseField(text, options_.style.standard, target.column)) return Status::OK();
    return BadField({JsonToken::kString, text}, target.column);
  }

  void PrintFraction(std::string_view token, std::string_view quote) {
    if (keeps_digits_ && PrintExactFraction(token, &printed_)) return;
    const double value = ParseDouble(token).value_or(0);
    if (std::isfinite(value)) quote = "";
    printed_.append(quote);
    AppendDouble(value, &printed_);
    printed_.append(quote);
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
        PrintFraction(token.text, "\"");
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
  /// Flink keeps fractions as decimals, and not as doubles, if any column is a DECIMAL.
  bool keeps_digits_;
  bool is_debezium_ = false;
  std::unique_ptr<JsonFastPath> fast_path_;
  int declined_in_a_row_ = 0;
  int fast_path_pause_ = 0;
  Target root_;
  std::unordered_map<ColumnBuffer*, Target> lone_targets_;
  JsonCursor cursor_;
  LenientJsonText lenient_;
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
