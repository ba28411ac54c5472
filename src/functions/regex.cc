#include "functions/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.h"
#include "functions/characters.h"
#include "types/json_tokens.h"

namespace inlet {
namespace {

/// Java's names of classes that PCRE2 lacks, or reads as more than ASCII.
constexpr std::pair<std::string_view, std::string_view> kClasses[] = {
    {"Alpha", "a-zA-Z"},
    {"Lower", "a-z"},
    {"Upper", "A-Z"},
    {"Digit", "0-9"},
    {"Alnum", "a-zA-Z0-9"},
    {"XDigit", "0-9a-fA-F"},
    {"Punct", "[:punct:]"},
    {"Graph", "[:graph:]"},
    {"Print", "[:print:]"},
    {"Blank", "[:blank:]"},
    {"Cntrl", "[:cntrl:]"},
    {"Space", "[:space:]"},
    {"ASCII", "[:ascii:]"},
    {"IsLetter", "\\p{L}"},
    {"IsDigit", "\\p{Nd}"},
    {"IsPunctuation", "\\p{P}"},
    {"javaLowerCase", "\\p{Lowercase}"},
    {"javaUpperCase", "\\p{Uppercase}"},
    {"InCJK_UNIFIED_IDEOGRAPHS", "\\x{4E00}-\\x{9FFF}"},
    {"InCJKUnifiedIdeographs", "\\x{4E00}-\\x{9FFF}"}};

/// Rewrites what Java and PCRE2 spell differently.
class Translator {
 public:
  explicit Translator(std::string_view pattern) : rest_(pattern) {}

  Result<std::string> Run() {
    while (!rest_.empty()) {
      if (rest_.starts_with('\\') && rest_.size() > 1) {
        Escape();
      } else if (class_depth_ > 0 || rest_.starts_with('[')) {
        InClass(Take(1)[0]);
      } else if (rest_.starts_with("(?")) {
        Flags();
      } else if (rest_.starts_with('{') && !ParseInteger(rest_.substr(1, 1))) {
        return Error("'{{' must start a count, or be written '\\{{'");
      } else {
        out_.append(Take(1));
      }
    }
    return out_;
  }

 private:
  std::string_view Take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view TakeThrough(std::string_view end) {
    return Take(std::min(rest_.find(end), rest_.size()) + end.size());
  }

  void InClass(char c) {
    const bool is_first = last_open_ + (out_.ends_with('^') ? 1 : 0) == out_.size();
    if (c == '[') ++class_depth_;
    if (c == ']' && !is_first) --class_depth_;
    // PCRE2 takes these for operators when they are doubled.
    if (c == '|' || c == '~' || c == ':' || (c == '-' && out_.ends_with('-'))) out_.push_back('\\');
    out_.push_back(c);
    if (c == '[') last_open_ = out_.size();
  }

  void Flags() {
    out_.append(Take(2));
    const size_t end = rest_.find_first_not_of("idmsuxU-");
    for (const char flag : Take(end)) {
      if (flag == 'U') out_.insert(0, "(*UCP)");
      if (flag != 'U' && flag != 'u' && flag != 'd') out_.push_back(flag);
    }
  }

  void Escape() {
    const char letter = rest_[1];
    if (letter == 'Q') {
      out_.append(TakeThrough("\\E"));
    } else if (letter == 'u') {
      CodeUnits();
    } else if (rest_.starts_with("\\p{") || rest_.starts_with("\\P{")) {
      NamedClass(TakeThrough("}"));
    } else if (rest_.starts_with("\\x{")) {
      out_.append(TakeThrough("}"));
    } else if (letter == 'b' && class_depth_ == 0) {
      Take(2);
      out_.append(R"((?:(?<=\p{Xwd})(?!\p{Xwd})|(?<!\p{Xwd})(?=\p{Xwd})))");
    } else {
      out_.append(Take(2));
    }
    // After a class, a hyphen is itself.
    const bool is_class = std::string_view("dDsSwWhHpP").find(letter) != std::string_view::npos;
    if (is_class && class_depth_ > 0 && rest_.starts_with('-')) out_.push_back('\\');
  }

  /// `\uXXXX`, or two of them that make one character, as in JSON.
  void CodeUnits() {
    const bool is_pair = rest_.size() >= 12 && EqualsIgnoreCase(rest_.substr(6, 3), "\\ud") &&
                         ToLower(rest_.substr(2, 2)) >= "d8" && ToLower(rest_.substr(2, 2)) < "dc";
    const std::string_view units = Take(is_pair ? 12 : 6);
    std::string character;
    if (!UnescapeJson(units, &character)) {
      out_.append(units);
    } else if (character == "?" && !EqualsIgnoreCase(units, "\\u003f")) {
      // Half a pair is in no text, but may be the bound of a range.
      out_.append("\\x{").append(units.substr(2, 4)).append("}");
    } else {
      out_.append(fmt::format("\\x{{{:x}}}", static_cast<uint32_t>(CodePointOf(character))));
    }
  }

  void NamedClass(std::string_view written) {
    std::string_view name = written.substr(3, written.size() - 4);
    const auto* known =
        std::ranges::find(kClasses, name, [](const auto& entry) { return entry.first; });
    if (known != std::end(kClasses)) {
      out_.append(written[1] == 'P' ? "[^" : "[").append(known->second).append("]");
      return;
    }
    if (name.starts_with("Is")) name.remove_prefix(2);
    out_.append(written.substr(0, 3)).append(name).append("}");
  }

  std::string_view rest_;
  std::string out_;
  int class_depth_ = 0;
  size_t last_open_ = 0;
};

std::string PcreMessage(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

/// This thread's room for the groups of a match.
pcre2_match_data* MatchSpace(uint32_t groups) {
  thread_local std::shared_ptr<pcre2_match_data> space;
  if (!space || pcre2_get_ovector_count(space.get()) <= groups) {
    space.reset(pcre2_match_data_create(groups + 1, nullptr), pcre2_match_data_free);
  }
  return space.get();
}

}  // namespace

Result<Regex> Regex::Compile(std::string_view pattern) {
  const auto refuse = [&](std::string_view reason) {
    return Error("'{}' is not a regular expression: {}", Excerpt(pattern), reason);
  };
  const Result<std::string> translated = Translator(pattern).Run();
  if (!translated.ok()) return refuse(translated.status().message());

  const std::shared_ptr<pcre2_compile_context> context(pcre2_compile_context_create(nullptr),
                                                       pcre2_compile_context_free);
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_ANYCRLF);
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  int error = 0;
  size_t offset = 0;
  pcre2_code* code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translated->data()), translated->size(),
                    PCRE2_UTF | PCRE2_ALT_EXTENDED_CLASS | PCRE2_NEVER_BACKSLASH_C, &error, &offset,
                    context.get());
  if (code == nullptr) return refuse(PcreMessage(error));
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
  Regex regex;
  regex.code_.reset(code, pcre2_code_free);
  pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex.groups_);
  return regex;
}

Result<std::optional<std::string_view>> Regex::Find(std::string_view text, size_t from,
                                                    int group) const {
  if (group < 0 || group > groups_) return std::nullopt;
  pcre2_match_data* space = MatchSpace(groups_);
  const auto match = [&](uint32_t options) {
    return pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                       PCRE2_NO_UTF_CHECK | options, space, nullptr);
  };
  int found = match(0);
  // Compiled code has a small stack; the interpreter has the heap.
  if (found == PCRE2_ERROR_JIT_STACKLIMIT) found = match(PCRE2_NO_JIT);
  if (found == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (found < 0) {
    return Error("a pattern takes too many steps on '{}' ({}); avoid nested repeats such as (a+)+",
                 Excerpt(text), PcreMessage(found));
  }
  const size_t* bounds = pcre2_get_ovector_pointer(space) + 2 * static_cast<size_t>(group);
  if (group >= found || bounds[0] == PCRE2_UNSET) return std::nullopt;
  return text.substr(bounds[0], bounds[1] - bounds[0]);
}

Status Regex::ForEach(std::string_view text,
                      const std::function<bool(std::string_view)>& visit) const {
  for (size_t from = 0; from <= text.size();) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<std::string_view> match, Find(text, from));
    if (!match || !visit(*match)) break;
    from = match->data() + match->size() - text.data();
    if (match->empty()) from += std::max<size_t>(FirstCharacters(text.substr(from), 1).size(), 1);
  }
  return Status::OK();
}

}  // namespace inlet
