#include "base/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace inlet {
namespace {

char LowerAscii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
char UpperAscii(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }

// Counts swapped neighbours as one edit, since that is the commonest slip.
size_t EditDistance(std::string_view left, std::string_view right) {
  std::vector<size_t> older(right.size() + 1);
  std::vector<size_t> previous(right.size() + 1);
  std::vector<size_t> current(right.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= left.size(); ++i) {
    current[0] = i;
    for (size_t j = 1; j <= right.size(); ++j) {
      const size_t change = previous[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1);
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, change});
      if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(current);
  }
  return previous.back();
}

// Takes one character off the front; -1 for a byte that is not UTF-8.
int32_t TakeCodePoint(std::string_view& text) {
  int32_t code_point = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                       std::ssize(text), &code_point);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code_point : -1;
}

}  // namespace

std::string ToLower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), LowerAscii);
  return result;
}

std::string ToUpper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), UpperAscii);
  return result;
}

bool EqualsIgnoreCase(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, LowerAscii, LowerAscii);
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string> SplitText(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    pieces.emplace_back(text.substr(0, end));
  }
  return pieces;
}

std::vector<std::string> SplitList(std::string_view text) {
  std::vector<std::string> items;
  for (const std::string& item : SplitText(text, ',')) {
    if (!Trim(item).empty()) items.emplace_back(Trim(item));
  }
  return items;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string DidYouMean(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string lower = ToLower(name.substr(0, 256));
  size_t best_distance = lower.size() / 3 + 2;
  const std::string* best = nullptr;
  for (const std::string& candidate : candidates) {
    const size_t distance = EditDistance(lower, ToLower(candidate));
    if (distance < best_distance && distance < std::max(lower.size(), candidate.size())) {
      best_distance = distance;
      best = &candidate;
    }
  }
  return best != nullptr ? fmt::format("; did you mean '{}'?", *best) : "";
}

std::string Excerpt(std::string_view bytes, size_t max_bytes) {
  std::string result;
  std::string_view rest = bytes;
  while (!rest.empty() && bytes.size() - rest.size() < max_bytes) {
    const char* start = rest.data();
    const int32_t code_point = TakeCodePoint(rest);
    if (code_point >= 0 && utf8proc_category(code_point) != UTF8PROC_CATEGORY_CC) {
      result.append(start, rest.data());
      continue;
    }
    for (; start != rest.data(); ++start) {
      result += fmt::format("\\x{:02X}", static_cast<uint8_t>(*start));
    }
  }
  return rest.empty() ? result : result + "...";
}

int DisplayWidth(std::string_view text) {
  int width = 0;
  while (!text.empty()) {
    const int32_t code_point = TakeCodePoint(text);
    width += code_point < 0 ? 1 : utf8proc_charwidth(code_point);
  }
  return width;
}

std::string Count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

bool IsSecretKey(std::string_view key) {
  constexpr std::string_view kWords[] = {
      "access.key", "accesskey",    "account.key",        "api.key",
      "apikey",     "customer.key", "encryption.key",     "jaas.config",
      "key.pem",    "keystore.key", "oauthbearer.config", "passphrase",
      "passwd",     "password",     "private.key",        "secret",
      "token",      "user.info"};
  std::string lower = ToLower(key);
  std::ranges::replace_if(lower, [](char c) { return c == '-' || c == '_'; }, '.');
  return lower.ends_with("credential") || lower.ends_with("pwd") ||
         std::ranges::any_of(kWords, [&](auto word) { return lower.find(word) != lower.npos; });
}

}  // namespace inlet
