// Reading JSON text. A path is strict unless it starts with `lax`: then a missing value, or broken
// text, is empty and not an error.
#include <array>
#include <span>
#include <string>

#include "base/text.h"
#include "functions/json/path.h"
#include "functions/registry.h"

namespace inlet {
namespace {

using std::string_view;
using Text = std::optional<string_view>;

/// What a path leads to: a value, nothing (it is empty), or an error.
struct Found {
  const JsonNode* value = nullptr;
  /// A fixed text, so that a row that ON ERROR handles costs nothing.
  string_view error;
};

/// Follows the path of the second argument into the text of the first.
class Finder {
 public:
  static Result<Finder> Make(const Call& call) {
    Finder finder(call);
    const Status status = finder.paths_.status();
    return status.IsNotImplemented() ? Result<Finder>(status) : finder;
  }

  Result<Found> Find(string_view json, string_view written_path) {
    const Result<JsonPath>& path = paths_.For(written_path);
    if (path.status().IsNotImplemented()) return path.status();
    if (!path.ok()) return Found{.error = path.status().message()};
    is_lax_ = path->is_lax;
    const JsonNode* root = document_.Parse(json);
    if (root == nullptr) return Miss("the text is not JSON");
    if (root->token == JsonToken::kNull) return Found{.error = "the text is null"};
    const JsonNode* value = selector_.Select(*path, *root, *root);
    if (value == nullptr || value->token == JsonToken::kNull) return Miss("there is no such value");
    return Found{.value = value};
  }

  Found Miss(string_view error) const { return {.error = is_lax_ ? "" : error}; }
  const JsonNode* Wrap(const JsonNode* value) {
    return selector_.Collect(JsonToken::kArray, {&value, 1});
  }

 private:
  explicit Finder(const Call& call) : paths_(call.ConstantText(1), JsonPath::Parse) {}

  Compiled<JsonPath> paths_;
  bool is_lax_ = false;
  JsonDocument document_;
  JsonSelector selector_;
};

Status Failure(const Found& found, string_view json, string_view path) {
  return Error("the path '{}' fails on '{}': {}", Excerpt(path), Excerpt(json),
               found.error.empty() ? "its result is empty" : found.error);
}

/// The type after RETURNING, if the call has more than its usual arguments.
Type ReturnedType(const Call& call, size_t usual_arguments) {
  return call.size() > usual_arguments ? call.type(usual_arguments) : Type::String();
}

Term BindExists(Call& call) {
  ARROW_ASSIGN_OR_RAISE(Finder finder, Finder::Make(call));
  return call.PerRow(
      [finder, on_error = call.symbol(2)](string_view json,
                                          string_view path) mutable -> Result<std::optional<bool>> {
        ARROW_ASSIGN_OR_RAISE(const Found found, finder.Find(json, path));
        if (found.error.empty()) return found.value != nullptr;
        if (on_error == "ERROR") return Failure(found, json, path);
        if (on_error == "UNKNOWN") return std::nullopt;
        return on_error == "TRUE";
      });
}

Term BindValue(Call& call) {
  const Type type = ReturnedType(call, 6);
  if (type.is_nested()) return Error("JSON_VALUE returns plain values; JSON_QUERY returns arrays");
  ARROW_ASSIGN_OR_RAISE(Finder finder, Finder::Make(call));
  for (const size_t i : {3, 5}) ARROW_RETURN_NOT_OK(call.Convert(i, Type::String()));
  const auto value = [finder,
                      fails = std::array{call.symbol(2) == "ERROR", call.symbol(4) == "ERROR"}](
                         string_view json, string_view path, Text if_empty, Text if_error,
                         std::string& out) mutable -> Result<Text> {
    ARROW_ASSIGN_OR_RAISE(Found found, finder.Find(json, path));
    if (found.value != nullptr && found.value->is_container())
      found = finder.Miss("the value is an array or an object");
    if (found.value != nullptr) {
      found.value->AppendText(&out);
      return out;
    }
    if (fails[found.error.empty() ? 0 : 1]) return Failure(found, json, path);
    return found.error.empty() ? if_empty : if_error;
  };
  return call.Cast(call.Returning(Type::String()).PerRow(value), type);
}

struct Query {
  /// Null stands for NULL.
  Result<const JsonNode*> Run(string_view json, string_view path, bool needs_array) {
    ARROW_ASSIGN_OR_RAISE(Found found, finder.Find(json, path));
    if (const JsonNode* value = found.value) {
      const bool is_array = value->token == JsonToken::kArray;
      if (wrapper == "UNCONDITIONAL" || (wrapper == "CONDITIONAL" && !is_array))
        return finder.Wrap(value);
      if (is_array || (value->is_container() && !needs_array)) return value;
      found = value->is_container() ? Found{.error = "the value is not an array"}
                                    : finder.Miss("the value is not an array or an object");
    }
    static constexpr JsonNode kArray = {.token = JsonToken::kArray};
    static constexpr JsonNode kObject = {.token = JsonToken::kObject};
    const std::string& behaviour = found.error.empty() ? on_empty : on_error;
    if (behaviour == "ERROR") return Failure(found, json, path);
    return behaviour == "NULL" ? nullptr : (behaviour == "EMPTY_ARRAY" ? &kArray : &kObject);
  }

  Finder finder;
  std::string wrapper, on_empty, on_error;
};

std::span<const Text> ElementTexts(const JsonNode& array, std::vector<std::string>& texts,
                                   Texts& out) {
  std::vector<const JsonNode*> elements;
  array.AppendChildrenTo(&elements);
  texts.reserve(elements.size());
  for (const JsonNode* element : elements) {
    element->AppendText(&texts.emplace_back());
    out.push_back(element->token == JsonToken::kNull ? Text() : texts.back());
  }
  return out;
}

Term BindQuery(Call& call) {
  const Type type = ReturnedType(call, 5);
  ARROW_ASSIGN_OR_RAISE(Finder finder, Finder::Make(call));
  Query query = {std::move(finder), call.symbol(2), call.symbol(3), call.symbol(4)};
  if (type.is_string()) {
    return call.Returning(Type::String())
        .PerRow(
            [query](string_view json, string_view path, std::string& out) mutable -> Result<Text> {
              ARROW_ASSIGN_OR_RAISE(const JsonNode* value,
                                    query.Run(json, path, /*needs_array=*/false));
              if (value == nullptr) return std::nullopt;
              value->AppendJson(&out);
              return out;
            });
  }
  if (type.id != TypeId::kArray || !type.fields[0].type.is_string()) {
    return Error("JSON_QUERY returns STRING or ARRAY<STRING>, not {}", type.ToString());
  }
  if (query.on_empty == "EMPTY_OBJECT" || query.on_error == "EMPTY_OBJECT") {
    return Error("JSON_QUERY cannot return an EMPTY OBJECT as an array; use EMPTY ARRAY");
  }
  return call.Returning(Type::Array(Type::String()))
      .PerRow([query](string_view json, string_view path, std::vector<std::string>& texts,
                      Texts& out) mutable -> Result<std::optional<std::span<const Text>>> {
        ARROW_ASSIGN_OR_RAISE(const JsonNode* value, query.Run(json, path, /*needs_array=*/true));
        if (value == nullptr) return std::nullopt;
        return ElementTexts(*value, texts, out);
      });
}

Term BindIsJson(Call& call) {
  return call.PerRow([document = JsonDocument(), kind = call.symbol(1)](Text json) mutable {
    const JsonNode* root = json ? document.Parse(*json) : nullptr;
    if (root == nullptr) return false;
    if (!root->is_container()) return kind == "VALUE" || kind == "SCALAR";
    return kind == "VALUE" || kind == (root->token == JsonToken::kArray ? "ARRAY" : "OBJECT");
  });
}

}  // namespace

Family JsonQueryFunctions() {
  return {"Reading JSON",
          {
              {"IS JSON",
               "Whether the text is JSON: a VALUE, or just an OBJECT, an ARRAY or a SCALAR.",
               "'[1]' IS JSON ARRAY",
               {{"(STRING, KEYWORD) -> BOOLEAN NOT NULL", BindIsJson}}},
              {"JSON_EXISTS",
               "Whether the path leads to a value other than null. Takes TRUE, FALSE, UNKNOWN or "
               "ERROR ON ERROR.",
               R"(JSON_EXISTS('{"a": [1]}', '$.a[0]'))",
               {{"(STRING, STRING, KEYWORD) -> BOOLEAN", BindExists}}},
              {"JSON_VALUE",
               "The plain value at the path. Takes RETURNING a type, and NULL, ERROR or a DEFAULT "
               "ON EMPTY and ON ERROR.",
               R"(JSON_VALUE('{"a": {"b": 7}}', '$.a.b' RETURNING INT) = 7)",
               {{"(STRING, STRING, KEYWORD, ANY, KEYWORD, ANY, ANY...) -> ANY", BindValue}}},
              {"JSON_QUERY",
               "The array or object at the path. Takes RETURNING, WITH WRAPPER, and NULL, ERROR, "
               "EMPTY ARRAY or EMPTY OBJECT ON EMPTY and ON ERROR.",
               R"(JSON_QUERY('[{"a": 1}, {"a": 2}]', '$[*].a') = '[1,2]')",
               {{"(STRING, STRING, KEYWORD, KEYWORD, KEYWORD, ANY...) -> ANY", BindQuery}}},
          }};
}

}  // namespace inlet
