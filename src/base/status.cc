#include "base/status.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace inlet {
namespace {

struct Marks : arrow::StatusDetail {
  const char* type_id() const override { return "inlet"; }
  std::string ToString() const override { return transient ? "transient" : "permanent"; }

  bool located = false;
  bool transient = false;
};

std::shared_ptr<Marks> CopyMarks(const Status& status) {
  const auto* marks = dynamic_cast<const Marks*>(status.detail().get());
  return marks != nullptr ? std::make_shared<Marks>(*marks) : std::make_shared<Marks>();
}

size_t LineStart(std::string_view text, size_t offset) {
  return text.substr(0, offset).rfind('\n') + 1;
}

// Keeps every byte's offset. It works on text, not tokens, since the script may not even lex.
std::string MaskSecrets(std::string_view text) {
  static const RE2 key_pattern(R"(([\w.-]+)['"]?)", RE2::Latin1);
  static const RE2 value_pattern(
      R"(\s*(?:=?\s*'((?:[^']|'')*)|=\s*"([^"]*)|=\s*([^\s;]+)|:[ \t]+([^\n]+)))", RE2::Latin1);
  std::string masked(text);
  absl::string_view rest = text;
  absl::string_view key;
  while (RE2::FindAndConsume(&rest, key_pattern, &key)) {
    absl::string_view forms[4];
    if (!IsSecretKey(key) ||
        !RE2::Consume(&rest, value_pattern, &forms[0], &forms[1], &forms[2], &forms[3])) {
      continue;
    }
    for (const absl::string_view value : forms) {
      if (value.empty()) continue;
      const auto begin = masked.begin() + (value.data() - text.data());
      std::replace_if(begin, begin + std::ssize(value), [](char c) { return c != '\n'; }, '*');
    }
  }
  return masked;
}

int64_t LineNumber(std::string_view text, size_t offset) {
  return std::ranges::count(text.substr(0, offset), '\n') + 1;
}

std::string QuoteLine(const Span& span) {
  constexpr size_t kReach = 100;
  const std::string masked = MaskSecrets(span.script->text);
  const std::string_view text = masked;
  const size_t offset = std::min(span.offset, text.size());
  size_t begin = std::max(LineStart(text, offset), offset - std::min(offset, kReach));
  size_t end = std::min({text.find_first_of("\r\n", offset), text.size(), offset + kReach});
  while (begin < offset && IsContinuationByte(text[begin])) ++begin;
  while (end < text.size() && IsContinuationByte(text[end])) ++end;

  const auto printable = [&](size_t from, size_t to) {
    std::string part(text.substr(from, to - from));
    std::ranges::replace(part, '\t', ' ');
    return Excerpt(part, part.size());
  };
  const int indent = DisplayWidth(printable(begin, offset));
  const int width = DisplayWidth(printable(offset, std::min(end, offset + span.length)));
  const std::string number = std::to_string(LineNumber(text, offset));
  return fmt::format("  {} | {}\n  {} | {}^{}", number, printable(begin, end),
                     std::string(number.size(), ' '), std::string(indent, ' '),
                     std::string(std::max(width - 1, 0), '~'));
}

}  // namespace

std::string Span::ToString() const {
  if (!script) return {};
  const std::string_view before = std::string_view(script->text).substr(0, offset);
  const std::string_view line = before.substr(LineStart(before, offset));
  const int64_t column = std::ssize(line) - std::ranges::count_if(line, IsContinuationByte) + 1;
  return fmt::format("{}:{}:{}", script->name, LineNumber(before, offset), column);
}

Status Locate(const Status& status, const Span& span) {
  if (status.ok() || !span.script) return status;
  auto marks = CopyMarks(status);
  if (marks->located) return status;
  marks->located = true;
  return {status.code(),
          fmt::format("{}: {}\n{}", span.ToString(), status.message(), QuoteLine(span)), marks};
}

Status WithContext(const Status& status, std::string_view context) {
  if (status.ok()) return status;
  return status.WithMessage(context, ": ", status.message());
}

Status MarkTransient(const Status& status) {
  if (status.ok()) return status;
  auto marks = CopyMarks(status);
  marks->transient = true;
  return status.WithDetail(marks);
}

bool IsTransient(const Status& status) { return !status.ok() && CopyMarks(status)->transient; }

}  // namespace inlet
