// Hashes, and bytes as text.
#include <arrow/util/base64.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <optional>
#include <string>

#include "base/charset.h"
#include "base/text.h"
#include "base/utf8.h"
#include "functions/characters.h"
#include "functions/registry.h"

namespace inlet {
namespace {

using std::string_view;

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
  out = arrow::util::base64_encode(bytes);
  return out;
}

/// The padding may be left out, but not in part.
Result<string_view> FromBase64(string_view text, std::string& padded, std::string& out) {
  const string_view digits = text.substr(0, text.find_last_not_of('=') + 1);
  const auto is_digit = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '/';
  };
  padded.append(digits).append(-digits.size() % 4, '=');
  if (!std::ranges::all_of(digits, is_digit) || digits.size() % 4 == 1 ||
      (text != digits && text != padded)) {
    return Error("'{}' is not base64", Excerpt(text));
  }
  ARROW_ASSIGN_OR_RAISE(const std::string bytes, arrow::util::base64_decode(padded));
  AppendValidUtf8(bytes, &out);
  return out;
}

/// Converts to or from UTF-8. A copy opens a Charset of its own, as threads cannot share one.
class Transcoder {
 public:
  explicit Transcoder(bool encodes) : encodes_(encodes) {}
  Transcoder(const Transcoder& other) : encodes_(other.encodes_) {}

  Result<string_view> operator()(string_view input, string_view name) {
    if (!charset_ || name != name_) {
      ARROW_ASSIGN_OR_RAISE(charset_, Charset::Find(std::string(name)));
      name_ = name;
    }
    return encodes_ ? charset_->FromUtf8(input) : charset_->ToUtf8(input);
  }

 private:
  bool encodes_;
  std::string name_;
  std::optional<Charset> charset_;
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
