// Hive's JSON functions, which give NULL where Flink's would fail.
#include <fmt/format.h>

#include <string>

#include "functions/json/path.h"
#include "functions/registry.h"

namespace inlet {
namespace {

/// Hive gives NULL if `[*]` has no match, and one match without brackets.
Term BindGetJsonObject(Call& call) {
  return call.PerRow([paths = Compiled<JsonPath>(call.ConstantText(1), JsonPath::Parse),
                      document = JsonDocument(), selector = JsonSelector()](
                         std::string_view json, std::string_view written,
                         std::string& out) mutable -> std::optional<std::string_view> {
    const Result<JsonPath>& path = paths.For(written);
    const JsonNode* root = path.ok() && written.starts_with('$') ? document.Parse(json) : nullptr;
    const JsonNode* value = root == nullptr ? nullptr : selector.Select(*path, *root, *root);
    if (value != nullptr && written.find("[*]") != std::string_view::npos) {
      if (value->size == 1) return std::nullopt;
      if (value[1].size + 1 == value->size) ++value;
    }
    if (value == nullptr || value->token == JsonToken::kNull) return std::nullopt;
    value->AppendText(&out);
    return out;
  });
}

/// Rewrites what Hive allows in a string as JSON: a raw control character, or `\` before any other.
std::string_view StrictenStrings(std::string_view json, std::string& out) {
  constexpr std::string_view kEscapes = R"("\/bfnrtu)";
  bool is_in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    const char next = json[i];
    if (is_in_string && next == '\\' && i + 1 < json.size()) {
      if (kEscapes.find(json[i + 1]) != std::string_view::npos) out.append(json.substr(i++, 2));
    } else if (is_in_string && static_cast<uint8_t>(next) < ' ') {
      out += fmt::format("\\u{:04x}", static_cast<int>(next));
    } else {
      is_in_string ^= next == '"';
      out.push_back(next);
    }
  }
  return out;
}

Term BindJsonTuple(Call& call) {
  Fields fields;
  while (fields.size() + 1 < call.size()) {
    fields.push_back({fmt::format("c{}", fields.size()), Type::String()});
  }
  std::vector<std::string> texts(fields.size());
  return call.Returning(Type::Row(std::move(fields)))
      .PerRow([document = JsonDocument(), texts](std::optional<std::string_view> json, Rest keys,
                                                 std::string& strict, Texts& values) mutable {
        const JsonNode* root = json ? document.Parse(*json) : nullptr;
        if (json && root == nullptr) root = document.Parse(StrictenStrings(*json, strict));
        for (const Cell key : keys) {
          const JsonNode* value =
              root != nullptr && !key.is_null() ? root->Member(key.text()) : nullptr;
          std::string& text = texts[values.size()];
          values.emplace_back();
          if (value == nullptr || value->token == JsonToken::kNull) continue;
          text.clear();
          value->AppendText(&text);
          values.back() = text;
        }
        return std::span<const Texts::value_type>(values);
      });
}

}  // namespace

Family HiveJsonFunctions() {
  return {"From Hive",
          {
              {"GET_JSON_OBJECT",
               "The value at a JSON path, of any kind, as text; or NULL.",
               R"(GET_JSON_OBJECT('{"a": {"b": 7}}', '$.a') = '{"b":7}')",
               {{"(STRING, STRING) -> STRING", BindGetJsonObject}}},
              {"JSON_TUPLE",
               "The values of an object's keys, as text; or NULLs. In FROM or as a whole item of a "
               "select list, each is a column.",
               R"(JSON_STRING(JSON_TUPLE('{"a": [7]}', 'a', 'b')) = '{"c0":"[7]","c1":null}')",
               {{"(STRING, STRING, STRING...) -> ROW NOT NULL", BindJsonTuple}}},
          }};
}

}  // namespace inlet
