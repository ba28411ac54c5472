#include "functions/json/path.h"

#include <algorithm>
#include <numeric>

#include "types/number_text.h"

namespace inlet {
namespace {

using Kind = JsonStep::Kind;

/// Several keys at the end of a path give one object.
bool MatchesOne(const JsonStep& step, bool is_last) {
  if (step.is_deep) return false;
  if (step.kind == Kind::kKeys) return step.keys.size() == 1 || is_last;
  return step.kind == Kind::kIndexes && step.indexes.size() == 1;
}

}  // namespace

const JsonNode* JsonSelector::Select(const JsonPath& path, const JsonNode& start,
                                     const JsonNode& root) {
  built_.clear();
  current_ = {&start};
  bool is_single = true;
  for (const JsonStep& step : path.steps) {
    const bool is_last = &step == &path.steps.back();
    bool fits = true;
    next_.clear();
    for (const JsonNode* value : current_) {
      for (const JsonNode& inner : std::span(value, step.is_deep ? value->size : 1)) {
        fits = Apply(step, inner, root, is_last) || step.is_deep;
      }
    }
    const bool lacks_key = step.kind == Kind::kKeys && MatchesOne(step, is_last) && next_.empty();
    if ((!fits || lacks_key) && is_single && !current_.empty() && !path.is_lax) return nullptr;
    is_single = is_single && MatchesOne(step, is_last);
    current_.swap(next_);
  }
  if (is_single && current_.empty()) return nullptr;
  const JsonNode* found = is_single ? current_[0] : Collect(JsonToken::kArray, current_);
  return path.function.empty() ? found : Summarize(path.function, *found);
}

const JsonNode* JsonSelector::Collect(JsonToken token, std::span<const JsonNode* const> values) {
  std::vector<JsonNode>& nodes = built_.emplace_back(1, JsonNode{.token = token});
  for (const JsonNode* value : values) nodes.insert(nodes.end(), value, value + value->size);
  nodes[0].size = nodes.size();
  return nodes.data();
}

bool JsonSelector::Apply(const JsonStep& step, const JsonNode& value, const JsonNode& root,
                         bool is_last) {
  children_.clear();
  if (step.kind == Kind::kKeys) {
    if (value.token != JsonToken::kObject) return false;
    for (const std::string& key : step.keys) {
      if (const JsonNode* member = value.Member(key)) children_.push_back(member);
    }
    if (step.keys.size() > 1 && is_last) children_ = {Collect(JsonToken::kObject, children_)};
  } else if (step.kind == Kind::kFilter && value.token == JsonToken::kObject) {
    if (step.filter(value, root)) children_ = {&value};
  } else if (step.kind == Kind::kFilter && step.is_deep) {
    // The search comes to the objects in an array by itself.
    return true;
  } else if (step.kind == Kind::kAll) {
    value.AppendChildrenTo(&children_);
  } else if (value.token != JsonToken::kArray) {
    return false;
  } else {
    value.AppendChildrenTo(&children_);
    if (step.kind != Kind::kFilter) {
      TakeElements(step);
      return true;
    }
    std::erase_if(children_, [&](const JsonNode* child) { return !step.filter(*child, root); });
  }
  next_.insert(next_.end(), children_.begin(), children_.end());
  return true;
}

void JsonSelector::TakeElements(const JsonStep& step) {
  const int64_t size = std::ssize(children_);
  const auto from_start = [size](int64_t index) { return index < 0 ? index + size : index; };
  const auto take = [&](int64_t first, int64_t end) {
    for (int64_t i = std::max<int64_t>(first, 0); i < std::min(end, size); ++i)
      next_.push_back(children_[i]);
  };
  if (step.kind == Kind::kSlice)
    return take(from_start(step.indexes[0]), from_start(step.indexes[1]));
  for (const int64_t index : step.indexes) take(from_start(index), from_start(index) + 1);
}

const JsonNode* JsonSelector::Summarize(std::string_view function, const JsonNode& value) {
  children_.clear();
  value.AppendChildrenTo(&children_);
  std::vector<double> numbers;
  for (const JsonNode* child : children_) {
    if (child->is_number()) numbers.push_back(ParseDouble(child->text).value_or(0));
  }
  const bool counts = function == "length" || function == "size";
  if (counts ? !value.is_container() : value.token != JsonToken::kArray || numbers.empty())
    return nullptr;
  number_text_.clear();
  if (counts) {
    AppendInteger(std::ssize(children_), &number_text_);
  } else if (function == "min" || function == "max") {
    AppendDouble(function == "min" ? std::ranges::min(numbers) : std::ranges::max(numbers),
                 &number_text_);
  } else {
    const double sum = std::accumulate(numbers.begin(), numbers.end(), 0.0);
    AppendDouble(function == "sum" ? sum : sum / static_cast<double>(numbers.size()),
                 &number_text_);
  }
  number_ = {.token = counts ? JsonToken::kInteger : JsonToken::kFraction, .text = number_text_};
  return &number_;
}

}  // namespace inlet
