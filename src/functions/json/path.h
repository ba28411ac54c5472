// These evaluate JSON paths, in the dialect of the Jayway library, which Flink uses.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "functions/json/document.h"

namespace inlet {

struct JsonStep {
  enum class Kind { kKeys, kIndexes, kSlice, kAll, kFilter };

  Kind kind = Kind::kAll;
  /// A deep step follows `..`, and applies to everything inside the value as well.
  bool is_deep = false;
  std::vector<std::string> keys;
  /// A slice has its start and its end here. Negative indexes count from the end.
  std::vector<int64_t> indexes;
  std::function<bool(const JsonNode& candidate, const JsonNode& root)> filter;
};

struct JsonPath {
  /// Fails with NotImplemented for what Flink would accept, and with Invalid for what is broken.
  static Result<JsonPath> Parse(std::string_view text);

  bool is_lax = false;
  std::vector<JsonStep> steps;
  /// A path may end with the function `length`, `size`, `sum`, `avg`, `min` or `max`.
  std::string function;
};

/// A JsonSelector follows paths, reusing its memory. A result lasts until the next call.
class JsonSelector {
 public:
  /// Returns the value, or an array of them if the path may match several, or null if there is
  /// none.
  const JsonNode* Select(const JsonPath& path, const JsonNode& start, const JsonNode& root);

  /// Returns a new array or object of these values.
  const JsonNode* Collect(JsonToken token, std::span<const JsonNode* const> values);

 private:
  /// Returns false if the value is not of the kind that the step needs.
  bool Apply(const JsonStep& step, const JsonNode& value, const JsonNode& root, bool is_last);
  void TakeElements(const JsonStep& step);
  const JsonNode* Summarize(std::string_view function, const JsonNode& value);

  std::vector<const JsonNode*> current_;
  std::vector<const JsonNode*> next_;
  std::vector<const JsonNode*> children_;
  std::deque<std::vector<JsonNode>> built_;
  JsonNode number_;
  std::string number_text_;
};

}  // namespace inlet
