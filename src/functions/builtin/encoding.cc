// Hashes, and bytes as text.
#include <iconv.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <iterator>
#include <memory>
#include <string>

#include "base/text.h"
#include "functions/characters.h"
#include "functions/registry.h"
#include "types/value_text.h"

namespace inlet {
namespace {

using std::string_view;

const unsigned char* BytesOf(string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* BytesOf(std::string* text) { return reinterpret_cast<unsigned char*>(text->data()); }

string_view ToHex(string_view bytes, string_view digits, std::string& out) {
  for (const unsigned char byte : bytes) out.append({digits[byte >> 4], digits[byte & 15]});
  return out;
}

string_view HexOfText(string_view text, std::string& out) {
  return ToHex(text, "0123456789ABCDEF", out);
}

Overload Digits(fmt::format_string<uint64_t> format) {
  return {"(BIGINT) -> STRING", PerRow([format](int64_t value, std::string& out) -> string_view {
            fmt::format_to(std::back_inserter(out), format, static_cast<uint64_t>(value));
            return out;
          })};
}

Result<string_view> Digest(const EVP_MD* algorithm, string_view text, std::string& out) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest;
  unsigned size = 0;
  if (EVP_Digest(text.data(), text.size(), digest.data(), &size, algorithm, nullptr) != 1) {
    return Error("OpenSSL's settings do not allow {}", EVP_MD_get0_name(algorithm));
  }
  return ToHex({reinterpret_cast<const char*>(digest.data()), size}, "0123456789abcdef", out);
}

std::vector<Overload> Hash(const EVP_MD* (*algorithm)()) {
  const auto bind = [algorithm](Call& call) {
    return call.Returning({.id = TypeId::kChar, .precision = 2 * EVP_MD_get_size(algorithm())})
        .PerRow([algorithm](string_view text, std::string& out) {
          return Digest(algorithm(), text, out);
        });
  };
  return {{"(STRING) -> STRING", bind}};
}

Result<string_view> Sha2(string_view text, int32_t bits, std::string& out) {
  for (const EVP_MD* algorithm : {EVP_sha256(), EVP_sha224(), EVP_sha384(), EVP_sha512()}) {
    if (8 * EVP_MD_get_size(algorithm) == bits) return Digest(algorithm, text, out);
  }
  return Error("SHA2 has 224, 256, 384 or 512 bits, not {}", bits);
}

/// Java's hashCode, which reads UTF-16, without its sign.
int32_t HashOfText(string_view text) {
  uint32_t hash = 0;
  while (!text.empty()) {
    const char32_t code = CodePointOf(TakeCharacter(&text));
    if (code > 0xFFFF) hash = 31 * hash + 0xD7C0 + (code >> 10);
    hash = 31 * hash + (code > 0xFFFF ? 0xDC00 + (code & 0x3FF) : code);
  }
  return static_cast<int32_t>(hash >> 31 == 0 ? hash : -hash);
}

Term BindHashOfInteger(Call& call) {
  const bool is_long = call.type(0).id == TypeId::kBigInt;
  if (!call.type(0).is_integer()) return Error("HASH_CODE takes a string or an integer");
  ARROW_RETURN_NOT_OK(call.Convert(0, Type::Of(TypeId::kBigInt)));
  return call.PerRow([is_long](int64_t value) {
    return static_cast<int32_t>(is_long ? value ^ value >> 32 : value);
  });
}

string_view ToBase64(string_view bytes, std::string& out) {
  out.resize((bytes.size() + 2) / 3 * 4);
  EVP_EncodeBlock(BytesOf(&out), BytesOf(bytes), static_cast<int>(bytes.size()));
  return out;
}

/// The padding may be left out, but not in part.
Result<string_view> FromBase64(string_view text, std::string& padded, std::string& bytes,
                               std::string& out) {
  const string_view digits = text.substr(0, text.find_last_not_of('=') + 1);
  const auto is_digit = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '/';
  };
  padded.append(digits).append(-digits.size() % 4, '=');
  if (!std::ranges::all_of(digits, is_digit) || digits.size() % 4 == 1 ||
      (text != digits && text != padded)) {
    return Error("'{}' is not base64", Excerpt(text));
  }
  bytes.resize(padded.size());
  EVP_DecodeBlock(BytesOf(&bytes), BytesOf(padded), static_cast<int>(padded.size()));
  AppendValidUtf8(string_view(bytes).substr(0, digits.size() * 3 / 4), &out);
  return out;
}

/// Converts to or from UTF-8. A copy opens a descriptor of its own, as threads cannot share one.
class Transcoder {
 public:
  explicit Transcoder(bool encodes) : encodes_(encodes) {}
  Transcoder(const Transcoder& other) : encodes_(other.encodes_) {}

  /// As in Java, a character that the set lacks gives `?`, and broken bytes give U+FFFD.
  Result<string_view> operator()(string_view input, string_view charset, std::string& out) {
    if (!descriptor_ || charset != charset_) ARROW_RETURN_NOT_OK(Open(charset));
    iconv(descriptor_.get(), nullptr, nullptr, nullptr, nullptr);
    while (!Convert(&input, &out)) {
      const size_t unit = ToUpper(charset).starts_with("UTF-16") ? 2 : 1;
      input.remove_prefix(encodes_ ? FirstCharacters(input, 1).size()
                                   : std::min(unit, input.size()));
      out.append(encodes_ ? "?" : "\uFFFD");
    }
    return out;
  }

 private:
  Status Open(string_view charset) {
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '-' || c == '_';
    };
    const std::string name = EqualsIgnoreCase(charset, "UTF8") ? "UTF-8" : std::string(charset);
    iconv_t opened =
        encodes_ ? iconv_open(name.c_str(), "UTF-8") : iconv_open("UTF-8", name.c_str());
    const bool is_open = reinterpret_cast<intptr_t>(opened) != -1;
    if (is_open) descriptor_.reset(opened, iconv_close);
    if (!is_open || name.empty() || !std::ranges::all_of(name, is_plain)) {
      return Error("unknown character set '{}'; use one such as UTF-8, UTF-16, ISO-8859-1 or GBK",
                   Excerpt(charset));
    }
    charset_ = charset;
    return Status::OK();
  }

  /// Returns false at the first thing that cannot be converted.
  bool Convert(string_view* input, std::string* out) {
    while (!input->empty()) {
      std::array<char, 1'024> buffer;
      char* from = const_cast<char*>(input->data());
      char* to = buffer.data();
      size_t unread = input->size();
      size_t room = buffer.size();
      const bool stopped =
          iconv(descriptor_.get(), &from, &unread, &to, &room) == static_cast<size_t>(-1) &&
          errno != E2BIG;
      out->append(buffer.data(), to);
      *input = {from, unread};
      if (stopped) return false;
    }
    return true;
  }

  bool encodes_;
  std::string charset_;
  std::shared_ptr<void> descriptor_;
};

}  // namespace

Family EncodingFunctions() {
  return {
      "Hashes and encodings",
      {
          {"MD5", "The MD5 hash, in hexadecimal.", "MD5('a') = '0cc175b9c0f1b6a831c399e269772661'",
           Hash(EVP_md5)},
          {"SHA1", "The SHA-1 hash.", "SHA1('a') LIKE '86f7e437%'", Hash(EVP_sha1)},
          {"SHA224", "The SHA-224 hash.", "SHA224('a') LIKE 'abd37534%'", Hash(EVP_sha224)},
          {"SHA256", "The SHA-256 hash.", "SHA256('a') LIKE 'ca978112%'", Hash(EVP_sha256)},
          {"SHA384", "The SHA-384 hash.", "SHA384('a') LIKE '54a59b9f%'", Hash(EVP_sha384)},
          {"SHA512", "The SHA-512 hash.", "SHA512('a') LIKE '1f40fc92%'", Hash(EVP_sha512)},
          {"SHA2",
           "The SHA-2 hash of 224, 256, 384 or 512 bits.",
           "SHA2('a', 256) = SHA256('a')",
           {{"(STRING, INT) -> STRING", PerRow(Sha2)}}},
          {"HASH_CODE",
           "Java's hash code; of a string, without its sign.",
           "HASH_CODE('ab') = 3105",
           {{"(STRING) -> INT", PerRow(HashOfText)}, {"(NUMERIC) -> INT", BindHashOfInteger}}},
          {"BIN",
           "The binary digits of an integer, taken as 64 bits.",
           "BIN(12) = '1100'",
           {Digits("{:b}")}},
          {"HEX",
           "The hexadecimal digits of an integer, or of a string's bytes.",
           "HEX(255) || HEX('a') = 'FF61'",
           {Digits("{:X}"), {"(STRING) -> STRING", PerRow(HexOfText)}}},
          {"TO_BASE64",
           "In base64.",
           "TO_BASE64('hi') = 'aGk='",
           {{"(STRING) -> STRING", PerRow(ToBase64)}, {"(BYTES) -> STRING", PerRow(ToBase64)}}},
          {"FROM_BASE64",
           "The text that base64 stands for. Fails on other input.",
           "FROM_BASE64('aGk=') = 'hi'",
           {{"(STRING) -> STRING", PerRow(FromBase64)}, {"(BYTES) -> STRING", PerRow(FromBase64)}}},
          {"ENCODE",
           "The bytes of the string in a character set.",
           "ENCODE('a', 'UTF-16BE') = x'0061'",
           {{"(STRING, STRING) -> BYTES", PerRow(Transcoder(/*encodes=*/true))}}},
          {"DECODE",
           "The string that the bytes spell in a character set.",
           "DECODE(x'D6D0', 'GBK') = '中'",
           {{"(BYTES, STRING) -> STRING", PerRow(Transcoder(/*encodes=*/false))}}},
      }};
}

}  // namespace inlet
