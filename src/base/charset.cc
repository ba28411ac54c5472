#include "base/charset.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"
#include "base/utf8.h"

namespace inlet {
namespace {

// Appends what it can, and leaves in `text` the rest, which starts with a bad sequence.
void Convert(iconv_t converter, std::string_view* text, std::string* out) {
  char* in = const_cast<char*>(text->data());
  size_t in_left = text->size();
  for (bool more = true; more && in_left > 0;) {
    char chunk[4'096];
    char* end = chunk;
    size_t room = sizeof chunk;
    more = iconv(converter, &in, &in_left, &end, &room) == size_t(-1) && errno == E2BIG;
    out->append(chunk, end);
  }
  *text = {in, in_left};
}

void Reset(iconv_t converter) { iconv(converter, nullptr, nullptr, nullptr, nullptr); }

}  // namespace

void Charset::Close::operator()(void* converter) const { iconv_close(converter); }

Result<Charset> Charset::Find(const std::string& name) {
  Charset charset;
  if (EqualsIgnoreCase(name, "UTF-8") || EqualsIgnoreCase(name, "UTF8")) return charset;
  const auto open = [](const char* to, const char* from) {
    const iconv_t converter = iconv_open(to, from);
    return Converter(reinterpret_cast<intptr_t>(converter) == -1 ? nullptr : converter);
  };
  charset.to_utf8_ = open("UTF-8", name.c_str());
  charset.from_utf8_ = open(name.c_str(), "UTF-8");
  // To iconv, no name means the locale's, a slash starts its own options, and a NUL ends the name.
  const bool is_plain = name.find('/') == name.npos && name.find('\0') == name.npos;
  if (charset.to_utf8_ && charset.from_utf8_ && !name.empty() && is_plain) {
    // The difference leaves out a byte order mark.
    const size_t one_letter = charset.FromUtf8("a").size();
    charset.unit_size_ = std::max<size_t>(1, charset.FromUtf8("aa").size() - one_letter);
    return charset;
  }
  return Error("unknown character set '{}'; use a name such as UTF-8, GBK or ISO-8859-1",
               Excerpt(name));
}

bool Charset::has_plain_line_ends() { return FromUtf8("\n") == "\n"; }

std::string_view Charset::ToUtf8(std::string_view bytes) {
  converted_.clear();
  if (!to_utf8_) {
    if (IsValidUtf8(bytes)) return bytes;
    AppendValidUtf8(bytes, &converted_);
    return converted_;
  }
  Reset(to_utf8_.get());
  while (true) {
    Convert(to_utf8_.get(), &bytes, &converted_);
    if (bytes.empty()) return converted_;
    converted_.append("\uFFFD");
    bytes.remove_prefix(std::min(unit_size_, bytes.size()));
  }
}

std::string_view Charset::FromUtf8(std::string_view text) {
  if (!from_utf8_) return text;
  converted_.clear();
  Reset(from_utf8_.get());
  while (true) {
    Convert(from_utf8_.get(), &text, &converted_);
    if (text.empty()) return converted_;
    std::string_view mark = "?";
    Convert(from_utf8_.get(), &mark, &converted_);
    do {
      text.remove_prefix(1);
    } while (!text.empty() && IsContinuationByte(text.front()));
  }
}

}  // namespace inlet
