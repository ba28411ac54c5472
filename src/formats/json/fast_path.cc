#include "formats/json/fast_path.h"

#include <emmintrin.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "types/json_tokens.h"

namespace inlet {
namespace {

/// Zeros after the text. No token holds one, so scanning needs no other check for the end.
constexpr size_t kPlainPadding = 64;
constexpr int kMostPlainDepth = 64;

__m128i LoadBlock(const char* bytes) {
  return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
}

bool IsDigitByte(char c) { return static_cast<uint8_t>(c - '0') < 10; }

/// A declared field, or the elements of one.
struct PlainField {
  enum class Kind : uint8_t { kUnwanted, kText, kWhole, kBoolean, kOther, kRow, kArray, kMap };

  PlainField(std::string field_name, const Type& type, ColumnBuffer* buffer)
      : name(std::move(field_name)), column(buffer), kind(KindOf(buffer)) {
    const auto is_escaped = [](uint8_t c) { return c < ' ' || c == '"' || c == '\\'; };
    // A name that has to be escaped gets a key that no text matches.
    key = std::ranges::any_of(name, is_escaped) ? "!" : "\"" + name + "\"";
    key_size = key.size();
    key.resize(std::max<size_t>(key_size, sizeof(__m128i)));
    // The fields of a ROW that is not wanted still foretell its keys.
    for (size_t i = 0; i < type.fields.size() && (buffer != nullptr || type.id == TypeId::kRow);
         ++i) {
      const Field& field = type.fields[i];
      children.emplace_back(field.name, field.type, FindChild(buffer, field.name, i));
    }
    IndexChildren();
  }

  static ColumnBuffer* FindChild(ColumnBuffer* parent, const std::string& field_name,
                                 size_t index) {
    if (parent == nullptr) return nullptr;
    const Fields& wanted = parent->type().fields;
    if (parent->type().id == TypeId::kRow)
      index = std::ranges::find(wanted, field_name, &Field::name) - wanted.begin();
    return index < wanted.size() ? &parent->children()[index] : nullptr;
  }

  static Kind KindOf(const ColumnBuffer* column) {
    if (column == nullptr) return Kind::kUnwanted;
    const Type& type = column->type();
    if (type.is_string()) return Kind::kText;
    if (type.is_integer()) return Kind::kWhole;
    switch (type.id) {
      case TypeId::kBoolean:
        return Kind::kBoolean;
      case TypeId::kRow:
        return Kind::kRow;
      case TypeId::kArray:
        return Kind::kArray;
      case TypeId::kMap:
        return Kind::kMap;
      default:
        return Kind::kOther;
    }
  }

  void IndexChildren() {
    for (size_t i = 0; i < children.size(); ++i) by_name.emplace(children[i].name, i);
  }

  bool IsKeyAt(const char* text, const char* end) const {
    if (key_size > sizeof(__m128i)) return std::string_view(text, end).starts_with(key);
    const auto same = _mm_movemask_epi8(_mm_cmpeq_epi8(LoadBlock(text), LoadBlock(key.data())));
    return (~same & ((1 << key_size) - 1)) == 0;
  }

  /// The name in quotes, padded to a block.
  std::string key;
  size_t key_size = 0;
  std::string name;
  ColumnBuffer* column;
  Kind kind;
  std::vector<PlainField> children;
  std::unordered_map<std::string_view, size_t> by_name;
};

/// Each step takes the position of its first character, and gives the position after it, or null.
class PlainScanner final : public JsonFastPath {
 public:
  PlainScanner(const JsonOptions& options, const Fields& declared, ColumnBuffer* rows)
      : standard_(options.style.standard),
        is_exact_(!options.lowers_keys),
        needs_all_fields_(options.fail_on_missing),
        root_("", Type::Row({}), rows) {
    for (const Field& field : declared) {
      const auto column = std::ranges::find(rows->children(), field.name, &ColumnBuffer::path);
      const bool is_wanted = column != rows->children().end();
      root_.children.emplace_back(field.name, field.type, is_wanted ? &*column : nullptr);
    }
    root_.IndexChildren();
  }

  bool Read(std::string_view json) override {
    if (!json.starts_with('{')) return false;
    if (padded_.size() < json.size() + kPlainPadding)
      padded_.resize(2 * json.size() + kPlainPadding);
    std::memcpy(padded_.data(), json.data(), json.size());
    end_ = padded_.data() + json.size();
    std::memset(padded_.data() + json.size(), 0, sizeof(__m128i));
    high_bits_ = 0;
    const int64_t rows = root_.column->length();
    const char* after = Object(padded_.data(), root_, 0);
    if (after != nullptr && SkipSpace(after) == end_ &&
        (high_bits_ == 0 || simdjson::validate_utf8(json))) [[likely]] {
      return true;
    }
    root_.column->Truncate(rows);
    return false;
  }

 private:
  using Kind = PlainField::Kind;

  static const char* SkipSpace(const char* at) {
    if (*at > ' ') [[likely]]
      return at;
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') ++at;
    return at;
  }

  /// The next quote, backslash or control character.
  const char* FindSpecial(const char* at) {
    for (;; at += sizeof(__m128i)) {
      const __m128i block = LoadBlock(at);
      const __m128i is_control = _mm_cmpeq_epi8(_mm_min_epu8(block, _mm_set1_epi8(0x1F)), block);
      const __m128i is_mark = _mm_or_si128(_mm_cmpeq_epi8(block, _mm_set1_epi8('"')),
                                           _mm_cmpeq_epi8(block, _mm_set1_epi8('\\')));
      high_bits_ |= _mm_movemask_epi8(block);
      const auto found =
          static_cast<unsigned>(_mm_movemask_epi8(_mm_or_si128(is_control, is_mark)));
      if (found != 0) return at + std::countr_zero(found);
    }
  }

  /// `text` is valid until the next string, and may be read a little past its end.
  const char* String(const char* at, std::string_view& text) {
    const char* end = FindSpecial(at + 1);
    if (*end != '"') [[unlikely]]
      return EscapedString(at, end, text);
    text = {at + 1, end};
    return end + 1;
  }

  [[gnu::noinline]] const char* EscapedString(const char* at, const char* end,
                                              std::string_view& text) {
    while (*end == '\\' && end[1] >= ' ') end = FindSpecial(end + 2);
    if (*end != '"' || !UnescapeJson({at + 1, end}, &unescaped_)) return nullptr;
    const size_t size = unescaped_.size();
    unescaped_.resize(size + kPlainPadding);
    text = {unescaped_.data(), size};
    return end + 1;
  }

  static const char* Digits(const char* at) {
    if (!IsDigitByte(*at)) return nullptr;
    while (IsDigitByte(*at)) ++at;
    return at;
  }

  static const char* Number(const char* at) {
    at += *at == '-' ? 1 : 0;
    at = *at == '0' ? at + 1 : Digits(at);
    if (at != nullptr && *at == '.') at = Digits(at + 1);
    if (at == nullptr || (*at | 0x20) != 'e') return at;
    return Digits(at + (at[1] == '+' || at[1] == '-' ? 2 : 1));
  }

  /// Stops at a fraction, which the list then declines, as it is no comma.
  static const char* Whole(const char* at, ColumnBuffer* column) {
    constexpr int kMostDigits = 19;
    const bool is_negative = *at == '-';
    const char* const first = at + (is_negative ? 1 : 0);
    uint64_t size = 0;
    for (at = first; IsDigitByte(*at); ++at) size = size * 10 + (*at - '0');
    if (at == first || (*first == '0' && at > first + 1)) return nullptr;
    if (at - first > kMostDigits || size > INT64_MAX) return nullptr;
    const auto value = static_cast<int64_t>(size);
    return column->AppendInteger(is_negative ? -value : value) ? at : nullptr;
  }

  static const char* Word(const char* at, std::string_view word) {
    return std::memcmp(at, word.data(), word.size()) == 0 ? at + word.size() : nullptr;
  }

  [[gnu::always_inline]] const char* Value(const char* at, const PlainField& field, int depth) {
    ColumnBuffer* column = field.column;
    switch (*at) {
      case '"': {
        std::string_view text;
        at = String(at, text);
        if (at == nullptr || column == nullptr) return at;
        if (field.kind != Kind::kText) return ParseField(text, standard_, column) ? at : nullptr;
        column->AppendPaddedBytes(text);
        return at;
      }
      case '{':
        if (field.kind == Kind::kMap) return Map(at, field, depth + 1);
        return column == nullptr || field.kind == Kind::kRow ? Object(at, field, depth + 1)
                                                             : nullptr;
      case '[':
        return column == nullptr || field.kind == Kind::kArray ? Array(at, field, depth + 1)
                                                               : nullptr;
      case 'n':
        if (column != nullptr) column->AppendNull();
        return Word(at, "null");
      case 't':
      case 'f': {
        const char* end = *at == 't' ? Word(at, "true") : Word(at, "false");
        if (end == nullptr || field.kind != Kind::kBoolean) return Atom(at, end, field);
        column->Append(*at == 't');
        return end;
      }
      default:
        return field.kind == Kind::kWhole ? Whole(at, column) : Atom(at, Number(at), field);
    }
  }

  const char* Atom(const char* at, const char* end, const PlainField& field) const {
    if (end == nullptr || field.column == nullptr) return end;
    const std::string_view token(at, end);
    // How a fraction reads as text depends on an option.
    const bool is_plain =
        field.kind == Kind::kText
            ? *at > '9' || (token.find_first_of(".eE") == token.npos && token != "-0")
            : !field.column->type().is_binary();
    return is_plain && ParseField(token, standard_, field.column) ? end : nullptr;
  }

  /// Calls `item` for each of an object's or an array's, from the opening bracket on.
  template <typename Item>
  [[gnu::always_inline]] const char* List(const char* at, char closing, int depth,
                                          const Item& item) {
    if (depth > kMostPlainDepth) return nullptr;
    at = SkipSpace(at + 1);
    if (*at == closing) return at + 1;
    while ((at = item(at)) != nullptr) {
      at = SkipSpace(at);
      if (*at != ',') return *at == closing ? at + 1 : nullptr;
      at = SkipSpace(at + 1);
    }
    return nullptr;
  }

  static const char* Colon(const char* at) {
    at = SkipSpace(at);
    return *at == ':' ? SkipSpace(at + 1) : nullptr;
  }

  /// The field of a key that is not the next declared one.
  const char* FindField(const char* at, const PlainField& row, size_t& next,
                        const PlainField*& field) {
    std::string_view name;
    at = *at == '"' ? String(at, name) : nullptr;
    const auto found = row.by_name.find(name);
    field = found == row.by_name.end() ? &unwanted_ : &row.children[found->second];
    if (field == &unwanted_) return is_exact_ || row.column == nullptr ? at : nullptr;
    next = found->second + 1;
    return at;
  }

  const char* Object(const char* start, const PlainField& row, int depth) {
    const int64_t index = row.column != nullptr ? row.column->length() : 0;
    size_t next = 0;
    size_t filled = 0;
    const char* after = List(start, '}', depth, [&](const char* at) -> const char* {
      const PlainField* field = row.children.data() + next;
      if (next < row.children.size() && field->IsKeyAt(at, end_)) [[likely]] {
        at += field->key_size;
        ++next;
      } else if ((at = FindField(at, row, next, field)) == nullptr) {
        return nullptr;
      }
      if (field->column != nullptr) {
        if (field->column->length() > index) return nullptr;  // The key is there twice.
        ++filled;
      }
      at = Colon(at);
      return at != nullptr ? Value(at, *field, depth) : nullptr;
    });
    if (after == nullptr || row.column == nullptr) return after;
    if (needs_all_fields_ && filled < row.column->children().size()) return nullptr;
    row.column->CloseRow();
    return after;
  }

  const char* Array(const char* start, const PlainField& array, int depth) {
    const PlainField& element = array.column != nullptr ? array.children[0] : unwanted_;
    const char* after =
        List(start, ']', depth, [&](const char* at) { return Value(at, element, depth); });
    if (after != nullptr && array.column != nullptr) array.column->CloseCollection();
    return after;
  }

  const char* Map(const char* start, const PlainField& map, int depth) {
    ColumnBuffer& keys = *map.children[0].column;
    const int64_t first = keys.length();
    const char* after = List(start, '}', depth, [&](const char* at) -> const char* {
      std::string_view key;
      if (*at != '"' || (at = String(at, key)) == nullptr) return nullptr;
      keys.AppendPaddedBytes(key);
      at = Colon(at);
      return at != nullptr ? Value(at, map.children[1], depth) : nullptr;
    });
    keys_.clear();
    for (int64_t i = first; i < keys.length(); ++i) keys_.push_back(keys.BytesAt(i));
    if (after == nullptr || !ResolveRepeatedKeys(keys_).empty()) return nullptr;
    map.column->CloseCollection();
    return after;
  }

  const TimestampStandard standard_;
  const bool is_exact_;
  const bool needs_all_fields_;
  PlainField root_;
  const PlainField unwanted_{"", Type(), nullptr};

  std::string padded_;
  const char* end_ = nullptr;
  /// Not 0 if a string may hold more than ASCII.
  int high_bits_ = 0;
  std::string unescaped_;
  std::vector<std::string_view> keys_;
};

}  // namespace

std::unique_ptr<JsonFastPath> JsonFastPath::Make(const JsonOptions& options, const Fields& declared,
                                                 ColumnBuffer* rows) {
  return std::make_unique<PlainScanner>(options, declared, rows);
}

}  // namespace inlet
