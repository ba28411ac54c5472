#include "base/status.h"

#include <algorithm>

#include "base/secrets.h"
#include "base/text.h"
#include "base/utf8.h"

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

int64_t LineNumber(std::string_view text, size_t offset) {
  return std::ranges::count(text.substr(0, offset), '\n') + 1;
}

std::string QuoteLine(const Span& span) {
  constexpr size_t kReach = 100;
  const std::string masked = MaskScript(span.script->text);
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
          fmt::format("{}: {}\n{}", span.ToString(), MaskUrlPasswords(status.message()),
                      QuoteLine(span)),
          marks};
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
