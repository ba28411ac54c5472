#include "cli/shell/line_editor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <histedit.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/terminal_text.h"
#include "base/text.h"
#include "base/utf8.h"

namespace inlet {
namespace {

// While bracketed paste is on, the terminal marks pasted text, whose tabs and line breaks then
// neither complete nor run anything.
constexpr const char* kPasteOn = "\033[?2004h";
constexpr const char* kPasteOff = "\033[?2004l";
constexpr const char* kPasteStart = "\033[200~";
constexpr std::wstring_view kPasteEnd = L"\033[201~";

// libedit's own commands can be reached only through keys, so these stand for them.
constexpr const char* kOlderKey = "\033[901~";
constexpr const char* kNewerKey = "\033[902~";

constexpr size_t kMostHints = 60;

/// The start that all share, in whole characters.
std::string CommonStart(const std::vector<std::string>& words) {
  std::string_view start = words.front();
  for (const std::string& word : words) {
    size_t size = std::ranges::mismatch(start, word).in1 - start.begin();
    while (size < start.size() && IsContinuationByte(start[size])) --size;
    start = start.substr(0, size);
  }
  return std::string(start);
}

}  // namespace

class LineEditor::Impl {
 public:
  Impl(Language language, std::string history_path)
      : language_(std::move(language)), history_path_(std::move(history_path)) {
    std::setlocale(LC_CTYPE, "C.UTF-8");
    editor_.reset(el_init("inlet", stdin, stdout, stderr));
    HistEvent event;
    history(history_.get(), &event, H_SETSIZE, 1000);
    history(history_.get(), &event, H_SETUNIQUE, 1);
    history(history_.get(), &event, H_LOAD, history_path_.c_str());
    el_set(editor(), EL_CLIENTDATA, this);
    el_set(editor(), EL_EDITOR, "emacs");
    el_set(editor(), EL_HIST, history, history_.get());
    el_set(editor(), EL_PROMPT, +[](EditLine* editor) { return Of(editor).prompt_.c_str(); });
    BindKeys();
  }

  std::optional<std::string> Read(const std::string& prompt) {
    prompt_ = prompt;
    std::fputs(kPasteOn, stdout);
    int count = 0;
    entered_.reset();
    el_wgets(editor(), &count);
    std::fputs(kPasteOff, stdout);
    std::fflush(stdout);
    return entered_;
  }

  void Remember(const std::string& text) {
    HistEvent event;
    history(history_.get(), &event, H_ENTER, text.c_str());
    history(history_.get(), &event, H_SAVE, history_path_.c_str());
  }

 private:
  using Action = unsigned char;

  static Impl& Of(EditLine* editor) {
    Impl* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *self;
  }

  EditLine* editor() const { return editor_.get(); }

  template <Action (Impl::*kCommand)()>
  void Bind(const char* name, std::initializer_list<const char*> keys) {
    el_set(
        editor(), EL_ADDFN, name, name,
        +[](EditLine* editor, int) { return (Of(editor).*kCommand)(); });
    BindBuiltIn(name, keys);
  }

  void BindBuiltIn(const char* name, std::initializer_list<const char*> keys) {
    for (const char* key : keys) el_set(editor(), EL_BIND, key, name, nullptr);
  }

  void BindKeys() {
    el_set(editor(), EL_SETTY, "-d", "-intr", nullptr);  // While editing, Ctrl-C is a key.
    Bind<&Impl::Enter>("inlet-enter", {"\r", "\n"});
    Bind<&Impl::Cancel>("inlet-cancel", {"^C"});
    Bind<&Impl::Complete>("inlet-complete", {"\t"});
    Bind<&Impl::Paste>("inlet-paste", {kPasteStart});
    Bind<&Impl::Up>("inlet-up", {"\033[A", "\033OA"});
    Bind<&Impl::Down>("inlet-down", {"\033[B", "\033OB"});
    BindBuiltIn("ed-prev-history", {kOlderKey});
    BindBuiltIn("ed-next-history", {kNewerKey});
    BindBuiltIn("em-inc-search-prev", {"^R"});
    BindBuiltIn("ed-delete-prev-word", {"^W"});
    BindBuiltIn("ed-delete-next-char", {"\033[3~"});
    BindBuiltIn("ed-prev-word", {"\033[1;5D"});
    BindBuiltIn("em-next-word", {"\033[1;5C"});
  }

  /// The text, and the cursor's place in it, in bytes and in characters.
  std::pair<std::string, size_t> Bytes() const {
    const LineInfo& line = *el_line(editor());
    return {{line.buffer, line.lastchar}, static_cast<size_t>(line.cursor - line.buffer)};
  }
  std::pair<std::wstring_view, size_t> Characters() const {
    const LineInfoW& line = *el_wline(editor());
    return {{line.buffer, line.lastchar}, static_cast<size_t>(line.cursor - line.buffer)};
  }

  Action Enter() {
    const std::string text = Bytes().first;
    if (!Trim(text).empty() && !language_.is_complete(text)) {
      el_insertstr(editor(), "\n");
      return CC_REFRESH;
    }
    entered_ = Trim(text);
    return Finish("");
  }

  Action Cancel() {
    entered_ = "";
    return Finish("^C");
  }

  /// Ends the editing below the text's last line.
  Action Finish(const char* mark) {
    const auto [text, cursor] = Characters();
    fmt::print("{}{}\n", std::string(std::ranges::count(text.substr(cursor), L'\n'), '\n'), mark);
    return CC_NEWLINE;
  }

  Action Complete() {
    const auto [text, cursor] = Bytes();
    if (cursor == 0 || text[cursor - 1] == '\n' || text.substr(0, cursor).ends_with("  ")) {
      el_insertstr(editor(), "  ");
      return CC_REFRESH;
    }
    auto [start, hints] = language_.complete(text, cursor);
    if (hints.empty()) return CC_ERROR;
    const std::string common = CommonStart(hints);
    if (hints.size() == 1 || common.size() > cursor - start) {
      const std::string typed = text.substr(start, cursor - start);
      el_deletestr(editor(), static_cast<int>(std::mbstowcs(nullptr, typed.c_str(), 0)));
      el_insertstr(editor(), common.c_str());
      return CC_REFRESH;
    }
    if (hints.size() > kMostHints) {
      hints.resize(kMostHints);
      hints.emplace_back("...");
    }
    fmt::print("{}\n{}\n", std::string(std::count(text.begin() + cursor, text.end(), '\n'), '\n'),
               EscapeControlCharacters(fmt::to_string(fmt::join(hints, "  "))));
    return CC_REDISPLAY;
  }

  Action Paste() {
    std::wstring text;
    wchar_t previous = 0;
    for (wchar_t next = 0; !text.ends_with(kPasteEnd); previous = next) {
      if (el_wgetc(editor(), &next) != 1) return CC_EOF;
      if (next != L'\n' || previous != L'\r') text += next == L'\r' ? L'\n' : next;
    }
    text.resize(text.size() - kPasteEnd.size());
    el_winsertstr(editor(), text.c_str());
    return CC_REFRESH;
  }

  // The arrows move within the statement, and from its first or last line through the history.
  Action Up() {
    const auto [text, cursor] = Characters();
    const size_t start = LineStart(text, cursor);
    if (start == 0) return Press(kOlderKey);
    return MoveTo(std::min(LineStart(text, start - 1) + cursor - start, start - 1));
  }

  Action Down() {
    const auto [text, cursor] = Characters();
    const size_t end = text.find(L'\n', cursor);
    if (end == text.npos) return Press(kNewerKey);
    return MoveTo(std::min(end + 1 + cursor - LineStart(text, cursor), text.find(L'\n', end + 1)));
  }

  static size_t LineStart(std::wstring_view text, size_t position) {
    return text.substr(0, position).rfind(L'\n') + 1;
  }

  Action MoveTo(size_t position) {
    el_cursor(editor(), static_cast<int>(position) - static_cast<int>(Characters().second));
    return CC_CURSOR;
  }

  Action Press(const char* key) {
    el_push(editor(), key);
    return CC_NORM;
  }

  const Language language_;
  const std::string history_path_;
  std::string prompt_;
  std::optional<std::string> entered_;
  std::unique_ptr<History, void (*)(History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{nullptr, el_end};
};

LineEditor::LineEditor(Language language, std::string history_path)
    : impl_(std::make_unique<Impl>(std::move(language), std::move(history_path))) {}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::Read(const std::string& prompt) {
  return impl_->Read(prompt);
}

void LineEditor::Remember(const std::string& text) { impl_->Remember(text); }

}  // namespace inlet
