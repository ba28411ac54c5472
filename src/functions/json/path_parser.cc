// The half of path.h that reads a path.
#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <compare>
#include <limits>
#include <optional>
#include <utility>

#include "base/text.h"
#include "functions/json/path.h"
#include "types/number_text.h"

namespace inlet {
namespace {

using std::string_view;
using Kind = JsonStep::Kind;
using Filter = decltype(JsonStep::filter);

/// One side of a comparison in a filter.
struct Operand {
  /// Of a literal.
  JsonToken token = JsonToken::kInvalid;
  std::string text;
  std::optional<JsonPath> path;
  bool from_root = false;

  /// Only its token and its text; kInvalid if there is no such value.
  Operand Evaluate(const JsonNode& candidate, const JsonNode& root) const {
    if (!path) return *this;
    JsonSelector selector;
    const JsonNode* found = selector.Select(*path, from_root ? root : candidate, root);
    if (found == nullptr) return {};
    Operand value = {.token = found->is_number() ? JsonToken::kFraction : found->token};
    found->AppendText(&value.text);
    return value;
  }

  std::partial_ordering operator<=>(const Operand& other) const {
    // A string that spells a number counts as one, beside a number.
    if (token == JsonToken::kFraction || other.token == JsonToken::kFraction) {
      return ParseDouble(text).value_or(NAN) <=> ParseDouble(other.text).value_or(NAN);
    }
    if (token == JsonToken::kInvalid || token != other.token)
      return std::partial_ordering::unordered;
    return text <=> other.text;
  }
};

constexpr std::pair<string_view, bool (*)(std::partial_ordering)> kRelations[] = {
    {"==", std::is_eq},   {"!=", std::is_neq}, {"<=", std::is_lteq},
    {">=", std::is_gteq}, {"<", std::is_lt},   {">", std::is_gt}};

class PathParser {
 public:
  explicit PathParser(string_view text) : rest_(text) {}

  /// What follows `$` or `@`. In a filter, a name also ends at an operator.
  Result<JsonPath> Steps(bool in_filter) {
    JsonPath path;
    while (path.function.empty() && (rest_.starts_with('.') || rest_.starts_with('['))) {
      const bool is_deep = Accept("..");
      if (!is_deep) Accept(".");
      JsonStep step = {.is_deep = is_deep};
      if (Accept("[")) {
        ARROW_RETURN_NOT_OK(Bracket(&step));
      } else if (!Accept("*")) {
        const string_view name = TakeUntil(in_filter ? ".[( =!<>&|)" : ".[( ");
        if (name.empty()) return Broken();
        if (rest_.starts_with('(')) {
          ARROW_ASSIGN_OR_RAISE(path.function, Function(name));
          break;
        }
        step.kind = Kind::kKeys;
        step.keys.emplace_back(name);
      }
      path.steps.push_back(std::move(step));
    }
    if (!in_filter && !rest_.empty()) return Broken();
    return path;
  }

 private:
  Status Broken() const {
    return rest_.empty() ? Error("the JSON path ends too early")
                         : Error("the JSON path is broken at '{}'", Excerpt(rest_));
  }

  bool Accept(string_view text) {
    const string_view trimmed = Trim(rest_);
    if (trimmed.starts_with(text)) rest_ = trimmed.substr(text.size());
    return trimmed.starts_with(text);
  }

  string_view TakeUntil(string_view stops) {
    const string_view taken = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  Result<std::string> Function(string_view name) {
    constexpr std::array<string_view, 6> kNames = {"length", "size", "sum", "avg", "min", "max"};
    if (std::ranges::count(kNames, name) > 0 && Accept("()")) return std::string(name);
    return Status::NotImplemented(
        "in a JSON path, ", Excerpt(name),
        "(...) is not supported; length(), sum(), avg(), min() and max() are");
  }

  std::optional<std::string> Quoted() {
    const char quote = Accept("'") ? '\'' : (Accept("\"") ? '"' : '\0');
    if (quote == '\0') return std::nullopt;
    std::string text;
    for (; !rest_.empty() && rest_[0] != quote; rest_.remove_prefix(1)) {
      if (rest_[0] == '\\' && rest_.size() > 1) rest_.remove_prefix(1);
      text.push_back(rest_[0]);
    }
    Accept({&quote, 1});
    return text;
  }

  Status Bracket(JsonStep* step) {
    if (Accept("?")) {
      step->kind = Kind::kFilter;
      ARROW_ASSIGN_OR_RAISE(step->filter, Condition());
    } else if (std::optional<std::string> key = Quoted()) {
      step->kind = Kind::kKeys;
      for (; key; key = Accept(",") ? Quoted() : std::nullopt) step->keys.push_back(*key);
    } else if (!Accept("*")) {
      ARROW_RETURN_NOT_OK(Indexes(step));
    }
    return Accept("]") ? Status::OK() : Broken();
  }

  Status Indexes(JsonStep* step) {
    const string_view list = TakeUntil("]");
    const bool is_slice = list.find(':') != string_view::npos;
    step->kind = is_slice ? Kind::kSlice : Kind::kIndexes;
    for (const std::string& text : SplitText(list, is_slice ? ':' : ',')) {
      const int64_t open_end = step->indexes.empty() ? 0 : std::numeric_limits<int32_t>::max();
      const std::optional<int64_t> index =
          is_slice && Trim(text).empty() ? open_end : ParseInteger(Trim(text));
      if (!index || !std::in_range<int32_t>(*index))
        return Error("'{}' is no index of a JSON array", Excerpt(text));
      step->indexes.push_back(*index);
    }
    return Status::OK();
  }

  /// Conditions joined by `||`, each of conditions joined by `&&`.
  Result<Filter> Chain(bool is_or) {
    std::vector<Filter> parts;
    do {
      ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), is_or ? Chain(/*is_or=*/false) : Condition());
    } while (Accept(is_or ? "||" : "&&"));
    return Filter([=](const JsonNode& value, const JsonNode& root) {
      return std::ranges::any_of(
                 parts, [&](const Filter& part) { return part(value, root) == is_or; }) == is_or;
    });
  }

  Result<Filter> Condition() {
    if (Accept("!")) {
      ARROW_ASSIGN_OR_RAISE(const Filter inner, Condition());
      return Filter(std::not_fn(inner));
    }
    if (!Accept("(")) return Comparison();
    ARROW_ASSIGN_OR_RAISE(const Filter inner, Chain(/*is_or=*/true));
    if (Accept(")")) return inner;
    const string_view word = Trim(rest_).substr(0, Trim(rest_).find(' '));
    if (!word.starts_with("=~") &&
        (word.empty() || std::isalpha(static_cast<unsigned char>(word[0])) == 0))
      return Broken();
    return Status::NotImplemented("in a JSON path, the operator '", Excerpt(word),
                                  "' is not supported");
  }

  Result<Filter> Comparison() {
    ARROW_ASSIGN_OR_RAISE(const Operand left, Value());
    for (const auto& [name, holds] : kRelations) {
      if (!Accept(name)) continue;
      ARROW_ASSIGN_OR_RAISE(const Operand right, Value());
      return Filter([=](const JsonNode& value, const JsonNode& root) {
        return holds(left.Evaluate(value, root) <=> right.Evaluate(value, root));
      });
    }
    return Filter([left](const JsonNode& value, const JsonNode& root) {
      return left.Evaluate(value, root).token != JsonToken::kInvalid;
    });
  }

  Result<Operand> Value() {
    if (std::optional<std::string> text = Quoted())
      return Operand{.token = JsonToken::kString, .text = *text};
    Operand operand = {.from_root = Accept("$")};
    if (operand.from_root || Accept("@")) {
      ARROW_ASSIGN_OR_RAISE(operand.path, Steps(/*in_filter=*/true));
      return operand;
    }
    rest_ = Trim(rest_);
    operand.text = TakeUntil(" =!<>&|)");
    operand.token = ClassifyJsonAtom(operand.text);
    if (operand.token == JsonToken::kInteger) operand.token = JsonToken::kFraction;
    if (operand.token == JsonToken::kInvalid) return Broken();
    return operand;
  }

  string_view rest_;
};

bool AcceptMode(string_view mode, string_view* text) {
  const bool found =
      text->size() > mode.size() && EqualsIgnoreCase(Trim(text->substr(0, mode.size() + 1)), mode);
  if (found) *text = Trim(text->substr(mode.size()));
  return found;
}

}  // namespace

Result<JsonPath> JsonPath::Parse(string_view text) {
  // This also bounds how deeply filters nest.
  constexpr size_t kMaxSize = 1'000;
  if (text.size() > kMaxSize)
    return Status::NotImplemented("a JSON path has at most ", kMaxSize, " bytes");
  text = Trim(text);
  const bool is_lax = !AcceptMode("strict", &text) && AcceptMode("lax", &text);
  const bool has_root = text.starts_with('$') || text.starts_with('@');
  const std::string steps = has_root ? std::string(text.substr(1)) : "." + std::string(text);
  ARROW_ASSIGN_OR_RAISE(JsonPath path, PathParser(steps).Steps(/*in_filter=*/false));
  path.is_lax = is_lax;
  return path;
}

}  // namespace inlet
