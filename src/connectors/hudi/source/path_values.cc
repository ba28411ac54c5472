#include "connectors/hudi/source/path_values.h"

#include <arrow/api.h>
#include <arrow/util/string.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/text.h"
#include "connectors/hudi/table/options.h"
#include "types/value_text.h"

namespace inlet::hudi::source {
namespace {

constexpr std::string_view kHiveDefault = "__HIVE_DEFAULT_PARTITION__";

std::optional<size_t> IndexOfField(const std::vector<std::string>& fields, std::string_view name) {
  for (size_t index = 0; index < fields.size(); ++index) {
    if (EqualsIgnoreCase(fields[index], name)) return index;
  }
  return std::nullopt;
}

std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const char* digits = text.data() + at + 1;
    const bool escaped = text[at] == '%' && at + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += escaped ? static_cast<char>(byte) : text[at];
    if (escaped) at += 2;
  }
  return plain;
}

/// The column's level of the path, without its name or escapes.
std::optional<std::string> PathText(const TableConfig& config, const std::string& partition,
                                    const std::string& column) {
  const std::vector<std::string>& fields = config.partition_fields;
  const std::optional<size_t> index = IndexOfField(fields, column);
  const auto levels = fields.size() == 1 ? std::vector{partition} : SplitText(partition, '/');
  if (!index || partition.empty() || levels.size() != fields.size()) return std::nullopt;
  std::string_view text = levels[*index];
  const std::string prefix = fields[*index] + "=";
  if (config.hive_style.value_or(true) && text.starts_with(prefix)) {
    text.remove_prefix(prefix.size());
  }
  if (text.find('%') == std::string_view::npos) return std::string(text);
  if (!config.url_encode) return std::nullopt;
  return *config.url_encode ? Unescape(text) : std::string(text);
}

/// Whether the table's key generator puts values into paths as they are.
bool KeepsValues(const TableConfig& config) {
  const std::string name =
      ToLower(config.key_generator.substr(config.key_generator.rfind('.') + 1));
  return name.empty() || name.starts_with("simple") || name.starts_with("complex");
}

/// Nothing if the text does not tell the value; an empty value for NULL.
std::optional<std::string> ValueInPath(const Scan& scan, const TableConfig& config,
                                       std::string text, const Type& type) {
  const Properties& options = scan.table.options;
  if (text == kHiveDefault || text == options.GetText(option::kDefaultPartitionName.name) ||
      (text == "default" && !type.is_string())) {
    return "";
  }
  // Up to Hudi 0.11, and in tables upgraded since, this also stands for NULL.
  if (text == "default" || type.is_timestamp() || type.is_binary()) return std::nullopt;
  const bool is_flink_date =
      type.id == TypeId::kDate && text.size() == 8 && ParseInteger(text) &&
      options.GetText(option::kPartitionFormat.name).value_or("yyyyMMdd") == "yyyyMMdd";
  if (is_flink_date) {
    // Flink puts NULL there.
    if (text == "19700101") return std::nullopt;
    return text.insert(6, "-").insert(4, "-");
  }
  const bool is_iso_date = type.id == TypeId::kDate && text.size() == 10 && text[4] == '-';
  if (text == "1970-01-01" && !KeepsValues(config)) return std::nullopt;
  if (type.id == TypeId::kDate ? is_iso_date : KeepsValues(config)) return text;
  return std::nullopt;
}

/// One field's part of `f1:v1,f2:v2`. Values are not escaped, so the names mark their ends.
std::optional<std::string_view> PartOfKey(std::string_view key,
                                          const std::vector<std::string>& marks, size_t index) {
  if (!key.starts_with(std::string_view(marks[0]).substr(1))) return std::nullopt;
  key.remove_prefix(marks[0].size() - 1);
  for (size_t field = 1; field < marks.size(); ++field) {
    const size_t end = key.find(marks[field]);
    if (end == std::string_view::npos) return std::nullopt;
    if (field == index + 1) return key.substr(0, end);
    key.remove_prefix(end + marks[field].size());
  }
  return key;
}

/// Reads what KeyColumn::AppendText writes. A timestamp in a key is the number that is stored, or
/// that instant's text in the host's zone.
Status AppendKeyValue(std::string_view text, const Type& type, const Field* stored,
                      arrow::ArrayBuilder* builder) {
  if (type.is_binary()) {
    std::vector<uint8_t> bytes(text.size() / 2);
    ARROW_RETURN_NOT_OK(arrow::ParseHexValues(ToUpper(text), bytes.data()));
    return AppendParsedValue(std::string(bytes.begin(), bytes.end()), type, {}, builder);
  }
  if (const auto millis = ParseInteger(text); type.id == TypeId::kTime && millis) {
    return static_cast<arrow::Time32Builder*>(builder)->Append(static_cast<int32_t>(*millis));
  }
  const std::optional<int64_t> ticks = type.is_timestamp() ? ParseInteger(text) : std::nullopt;
  if (!ticks && type.id == TypeId::kTimestamp) {
    return AppendParsedValue(text, Type::TimestampLtz(type.precision), TimeZone::Host(), builder);
  }
  if (!ticks) return AppendParsedValue(text, type, {}, builder);
  const bool in_millis = (stored != nullptr ? stored->type : type).precision <= 3;
  const int64_t factor = int64_t{in_millis ? 1000 : 1} * (type.precision > 6 ? 1000 : 1);
  int64_t value = 0;
  if (__builtin_mul_overflow(*ticks, factor, &value)) return Error("the time is out of range");
  return static_cast<arrow::TimestampBuilder*>(builder)->Append(value);
}

}  // namespace

ArrayPtr PartitionColumn(const Scan& scan, const TableConfig& config, const std::string& partition,
                         const Field& column, int64_t length) {
  std::optional<std::string> text = PathText(config, partition, column.name);
  if (text) text = ValueInPath(scan, config, std::move(*text), column.type);
  if (!text) return nullptr;
  const auto value = text->empty() ? std::nullopt : std::optional<std::string_view>(*text);
  return ParseValue(value, column.type, length).ValueOr(nullptr);
}

bool IsToldByPath(const HudiTable& table, const Field& column) {
  if (column.type.id != TypeId::kDate)
    return !column.type.is_timestamp() && !column.type.is_binary();
  const auto format = table.options.GetText(option::kPartitionFormat.name);
  return !format || format == "yyyyMMdd" || format == "yyyy-MM-dd";
}

Result<ArrayPtr> KeyColumnOf(const TableState& state, const arrow::StringArray& keys,
                             const Field& column) {
  const TableConfig& config = state.table.config;
  const std::optional<size_t> index = IndexOfField(config.key_fields, column.name);
  if (!index) return nullptr;
  std::vector<std::string> marks;
  for (const std::string& field : config.key_fields) marks.push_back("," + field + ":");
  // Some releases of the complex generator name even a lone key field.
  const bool may_be_named = marks.size() > 1 || config.partition_fields.size() > 1 ||
                            config.key_generator.find("Complex") != std::string::npos ||
                            !column.type.is_string();
  const Field* stored = state.FindColumn(column.name);
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(ToArrow(column.type)));
  for (int64_t row = 0; row < keys.length(); ++row) {
    const std::string_view key = keys.GetView(row);
    const auto part = may_be_named ? PartOfKey(key, marks, *index) : std::nullopt;
    Status added;
    if (!part && marks.size() > 1) {
      added = Error("it does not name the key's columns");
    } else if (part == "__null__") {
      added = builder->AppendNull();
    } else {
      added = AppendKeyValue(part == "__empty__" ? "" : part.value_or(key), column.type, stored,
                             builder.get());
    }
    if (added.ok()) continue;
    return WithContext(added, fmt::format("cannot find column '{}' in the deleted key '{}'",
                                          column.name, Excerpt(key)));
  }
  return builder->Finish();
}

bool PartitionPruner::Keeps(const std::string& partition) {
  if (!scan_.partition_filter) return true;
  const auto [entry, is_new] = known_.try_emplace(partition);
  if (is_new) entry->second = Evaluate(partition);
  return entry->second;
}

// Rows are filtered again, so an error is left to come from there.
bool PartitionPruner::Evaluate(const std::string& partition) const {
  Fields keys;
  std::vector<ArrayPtr> values;
  for (const std::string& name : scan_.partition_keys) {
    const Field* key = scan_.table.FindColumn(name);
    if (key == nullptr) return true;
    keys.push_back(*key);
    values.push_back(PartitionColumn(scan_, config_, partition, *key, 1));
    // The default partition also holds empty text.
    if (values.back() == nullptr || values.back()->IsNull(0)) return true;
  }
  const Result<ArrayPtr> mask =
      scan_.partition_filter(arrow::RecordBatch::Make(ToArrow(keys), 1, std::move(values)));
  return !mask.ok() || static_cast<const arrow::BooleanArray&>(**mask).true_count() > 0;
}

}  // namespace inlet::hudi::source
