#include <unordered_set>

#include "base/text.h"
#include "formats/hive_text/hive_text_codec.h"
#include "formats/rows/row_decoder.h"
#include "formats/rows/stored_values.h"
#include "formats/text/field_text.h"
#include "types/time_text.h"

namespace inlet {
namespace {

// Where Hive differs from Flink's JSON.
bool ParseHiveField(std::string_view text, ColumnBuffer* column) {
  const Type& type = column->type();
  if (type.id == TypeId::kDate) return ParseLenientDate(text, column);
  if (type.id == TypeId::kBoolean) {
    if (!EqualsIgnoreCase(text, "true") && !EqualsIgnoreCase(text, "false")) return false;
  } else if (const size_t point = text.find('.'); type.is_integer() && point != text.npos) {
    if (text.find_first_not_of("0123456789", point + 1) != text.npos) return false;
    text = text.substr(0, point);
  }
  if (ParseField(text, TimestampStandard::kSql, column)) return true;
  if (type.is_binary()) {
    column->AppendBytes(text);
    return true;
  }
  if (type.id != TypeId::kTimestamp || text.find(':') == text.npos) return false;
  const std::optional<EpochTime> time = ParseSqlTimestamp(text);
  return time && AppendStoredTimestamp(*time, column).ok();
}

/// As in Hive, no line is bad: what does not fit its column is NULL.
class HiveTextDecoder final : public RowDecoder {
 public:
  HiveTextDecoder(HiveTextLayout layout, Charset charset, const Fields& declared,
                  const Fields& columns)
      : RowDecoder(columns, BadFields(true, "")),
        layout_(std::move(layout)),
        charset_(std::move(charset)) {
    for (const Field& field : declared) targets_.push_back(FindColumn(field.name));
  }

 private:
  /// What is left of a text that is being cut up; nothing after its last part.
  using Rest = std::optional<std::string_view>;

  Status Decode(std::string_view line) override {
    Rest rest = charset_.is_utf8() ? line : charset_.ToUtf8(line);
    for (size_t i = 0; i < targets_.size() && rest; ++i) {
      const bool takes_rest = layout_.last_column_takes_rest && i + 1 == targets_.size();
      const std::string_view text = takes_rest ? *rest : TakePart(&rest, 0);
      if (targets_[i] != nullptr) ARROW_RETURN_NOT_OK(Read(text, 1, targets_[i]));
    }
    rows().CloseRow();
    return Status::OK();
  }

  std::string_view TakePart(Rest* rest, int level) const {
    const std::string_view text = **rest;
    size_t end = 0;
    while (end < text.size() && text[end] != layout_.separators[level]) {
      end += text[end] == layout_.escape ? 2 : 1;
    }
    *rest = end < text.size() ? Rest(text.substr(end + 1)) : std::nullopt;
    return text.substr(0, end);
  }

  Status Read(std::string_view text, int level, ColumnBuffer* column) {
    if (text == layout_.null_text) {
      column->AppendNull();
      return Status::OK();
    }
    if (!column->type().is_nested()) return ReadValue(text, column);
    Rest rest = text;
    if (column->type().id == TypeId::kRow) {
      for (ColumnBuffer& field : column->children()) {
        if (rest) ARROW_RETURN_NOT_OK(Read(TakePart(&rest, level), level + 1, &field));
      }
      column->CloseRow();
      return Status::OK();
    }
    if (text.empty()) rest.reset();
    if (column->type().id != TypeId::kArray) return ReadMap(rest, level, column);
    while (rest) {
      ARROW_RETURN_NOT_OK(Read(TakePart(&rest, level), level + 1, &column->children()[0]));
    }
    column->CloseCollection();
    return Status::OK();
  }

  // Hive drops an entry whose key is NULL or was seen before.
  Status ReadMap(Rest rest, int level, ColumnBuffer* map) {
    ColumnBuffer& keys = map->children()[0];
    std::unordered_set<std::string_view> seen;
    while (rest) {
      Rest value = TakePart(&rest, level);
      const std::string_view key = TakePart(&value, level + 1);
      if (!seen.insert(key).second) continue;
      ARROW_RETURN_NOT_OK(Read(key, level + 2, &keys));
      if (keys.last_is_null()) {
        keys.Truncate(keys.length() - 1);
      } else {
        ARROW_RETURN_NOT_OK(
            Read(value.value_or(layout_.null_text), level + 2, &map->children()[1]));
      }
    }
    map->CloseCollection();
    return Status::OK();
  }

  Status ReadValue(std::string_view text, ColumnBuffer* column) {
    if (column->type().is_string()) {
      AppendStoredBytes(Unescape(text), column);
    } else if (text.empty() && !column->type().is_binary()) {
      column->AppendNull();
    } else if (!ParseHiveField(text, column)) {
      return bad_fields().Handle(text, column, [] { return ""; });
    }
    return Status::OK();
  }

  std::string_view Unescape(std::string_view text) {
    if (!layout_.escape || text.find(*layout_.escape) == text.npos) return text;
    unescaped_.clear();
    for (size_t i = 0; i < text.size(); ++i) {
      char c = text[i];
      if (c == layout_.escape && i + 1 < text.size()) {
        c = text[++i];
        if (c == 'n' || c == 'r') c = c == 'n' ? '\n' : '\r';
      }
      unescaped_.push_back(c);
    }
    return unescaped_;
  }

  HiveTextLayout layout_;
  Charset charset_;
  /// By position; null for a field that is not wanted.
  std::vector<ColumnBuffer*> targets_;
  std::string unescaped_;
};

}  // namespace

std::unique_ptr<MessageDecoder> MakeHiveTextDecoder(HiveTextLayout layout, Charset charset,
                                                    const Fields& declared, const Fields& columns) {
  return std::make_unique<HiveTextDecoder>(std::move(layout), std::move(charset), declared,
                                           columns);
}

}  // namespace inlet
