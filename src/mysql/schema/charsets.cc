#include "mysql/schema/charsets.h"

#include <utf8proc.h>

#include <algorithm>

#include "base/text.h"

namespace inlet::mysql {
namespace {

/// MySQL's latin1 is Windows-1252, but keeps the five bytes that that leaves out.
constexpr std::u16string_view kLatin1From0x80 = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";

}  // namespace

Result<TextDecoder> TextDecoder::Find(const std::string& charset) {
  // The others have the same name in iconv.
  static const std::map<std::string, std::string> names = {
      {"utf8mb3", "UTF-8"},      {"utf8mb4", "UTF-8"},          {"binary", "UTF-8"},
      {"ucs2", "UTF-16BE"},      {"utf16", "UTF-16BE"},         {"utf16le", "UTF-16LE"},
      {"utf32", "UTF-32BE"},     {"gb2312", "EUC-CN"},          {"ujis", "EUC-JP"},
      {"euckr", "CP949"},        {"koi8r", "KOI8-R"},           {"koi8u", "KOI8-U"},
      {"latin7", "ISO-8859-13"}, {"macce", "MACCENTRALEUROPE"}, {"hp8", "HP-ROMAN8"},
      {"armscii8", "ARMSCII-8"}};
  TextDecoder decoder;
  if (charset == "latin1") return decoder;
  const std::string& name = names.contains(charset) ? names.at(charset) : charset;
  Result<Charset> found = Charset::Find(name);
  if (!found.ok()) return Error("MySQL's character set '{}' is not supported", Excerpt(charset));
  decoder.charset_ = found.MoveValueUnsafe();
  decoder.extends_ascii_ = decoder.charset_->has_plain_line_ends();
  return decoder;
}

std::string_view TextDecoder::ToUtf8(std::string_view bytes) {
  const auto is_ascii = [](uint8_t byte) { return byte < 0x80; };
  if (extends_ascii_ && std::ranges::all_of(bytes, is_ascii)) return bytes;
  if (charset_) return charset_->ToUtf8(bytes);
  converted_.resize(3 * bytes.size());
  auto* const start = reinterpret_cast<uint8_t*>(converted_.data());
  uint8_t* end = start;
  for (const uint8_t byte : bytes) {
    const bool differs = byte >= 0x80 && byte < 0xA0;
    end += utf8proc_encode_char(differs ? kLatin1From0x80[byte - 0x80] : byte, end);
  }
  return {converted_.data(), static_cast<size_t>(end - start)};
}

Result<TextDecoder*> TextDecoders::Get(const std::string& charset) {
  if (const auto found = decoders_.find(charset); found != decoders_.end()) return &found->second;
  ARROW_ASSIGN_OR_RAISE(TextDecoder decoder, TextDecoder::Find(charset));
  return &decoders_.emplace(charset, std::move(decoder)).first->second;
}

}  // namespace inlet::mysql
