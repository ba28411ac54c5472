#include "base/secrets.h"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace inlet {
namespace {

constexpr std::string_view kMask = "******";

// The patterns here match bytes, since a script may not be UTF-8. These are the pieces for a quote
// and for white space, with the look-alikes that come from pasting.
const std::string kAnyQuote = "(?:['\"`]|‘|’|“|”|＇|＂)";
const std::string kAnySpace = "(?:\\s|\u00A0|\u3000)*";

/// Each view lies within the text that was searched.
using Secrets = std::vector<std::string_view>;

Secrets FindUrlPasswords(std::string_view text) {
  // A password may hold `/` and `@`, so it runs to the last `@`.
  static const RE2 password_pattern(R"(://[^\s/:'"]*:([^\s'"]+)@)", RE2::Latin1);
  static const RE2 port_pattern(R"(\d+[/,].*)", RE2::Latin1);
  Secrets found;
  for (std::string_view password; RE2::FindAndConsume(&text, password_pattern, &password);) {
    if (!RE2::FullMatch(password, port_pattern)) found.push_back(password);
  }
  return found;
}

// A URL's query, a JDBC string and a JVM's options hold `name=value` pairs.
Secrets FindSecretPairs(std::string_view text) {
  static const RE2 name_pattern(R"((?:^|[?&;,\s])([\w.-]+)=)", RE2::Latin1);
  static const RE2 value_pattern(R"(("[^"]*"|[^\s&;']+))", RE2::Latin1);
  Secrets found;
  for (std::string_view name, value; RE2::FindAndConsume(&text, name_pattern, &name);) {
    if (IsSecretKey(name) && RE2::Consume(&text, value_pattern, &value)) found.push_back(value);
  }
  return found;
}

// In these URLs only `&` ends a value, so a password may hold `;` and spaces.
Secrets FindJdbcPasswords(std::string_view text) {
  static const RE2 url_pattern(R"(jdbc:(?:mysql|postgresql):((?:[^'\n]|'')*))", RE2::Latin1);
  static const RE2 password_pattern(R"([?&;](?:ssl)?password=([^&]+))", RE2::Latin1);
  Secrets found;
  for (std::string_view url; RE2::FindAndConsume(&text, url_pattern, &url);) {
    for (std::string_view password; RE2::FindAndConsume(&url, password_pattern, &password);) {
      found.push_back(password);
    }
  }
  return found;
}

// The mask has one length, so that it does not tell the secret's.
std::string ReplaceByMask(std::string_view text, const Secrets& secrets) {
  std::string masked;
  const char* copied = text.data();
  for (const std::string_view secret : secrets) {
    masked.append(copied, secret.data()).append(kMask);
    copied = secret.data() + secret.size();
  }
  return masked.append(copied, text.data() + text.size());
}

std::string_view RestOfLine(std::string_view text) {
  return text.substr(0, text.find_first_of("\r\n"));
}

// Returns the start of `text` that may belong to an option's value. A quote within the value may
// have ended it early, so it runs to the line's last quote, or to the next option on the line.
std::string_view ValueInDoubt(std::string_view text) {
  static const RE2 next_option(
      "(?:,|，)" + kAnySpace + kAnyQuote + R"([\w.-]+)" + kAnyQuote + kAnySpace + "=", RE2::Latin1);
  static const RE2 string_pattern(R"('(?:[^']|'')*|"[^"]*)", RE2::Latin1);
  std::string_view rest = text;
  const bool is_quoted = RE2::Consume(&rest, string_pattern);
  std::string_view tail = RestOfLine(rest);
  std::string_view next;
  if (next_option.Match(tail, 0, tail.size(), RE2::UNANCHORED, &next, 1)) {
    tail = tail.substr(0, next.data() - tail.data());
  } else if (is_quoted) {
    tail = tail.substr(0, tail.find_first_of(" \t,);", tail.find_last_of("'\"") + 1));
  }
  std::string_view value = text.substr(0, text.size() - rest.size() + tail.size());
  if (!is_quoted) return value;
  if (value.size() > 1 && value.back() == value.front()) value.remove_suffix(1);
  return value.substr(1);
}

// Returns the value of a secret key. `before` and `after` are the script around the key.
std::string_view ValueOfKey(std::string_view before, std::string_view key, std::string_view after) {
  static const RE2 quoted_key(kAnyQuote + kAnySpace + "(?:=|＝|:|：)" + kAnySpace, RE2::Latin1);
  static const RE2 lost_sign("['\"]\\s*('|\"|‘|“)", RE2::Latin1);
  static const RE2 set_keyword(R"((?is)(?:.*\W)?set\s+)", RE2::Latin1);
  static const RE2 separator(kAnySpace + "(?:=|＝|:|：)?" + kAnySpace, RE2::Latin1);
  static const RE2 yaml_value(R"([ \t]*:[ \t]+([^\r\n]*))", RE2::Latin1);
  static const RE2 compared_value(R"re(\s*=\s*(?:'((?:[^']|'')*)|"([^"]*)|([^\s;]+)))re",
                                  RE2::Latin1);
  std::string_view forms[3];
  if (RE2::Consume(&after, quoted_key)) return ValueInDoubt(after);
  if (std::string_view rest = after; RE2::Consume(&rest, lost_sign, &forms[0])) {
    return ValueInDoubt(after.substr(forms[0].data() - after.data()));
  }
  const bool follows_set = RE2::FullMatch(
      before.substr(before.size() - std::min<size_t>(before.size(), 20)), set_keyword);
  const bool is_line_of_settings =
      (before.empty() || before.ends_with('\n')) && key.find('.') != std::string_view::npos;
  if (follows_set || is_line_of_settings) {
    RE2::Consume(&after, separator);
    if (!follows_set) return RestOfLine(after);
    if (after.starts_with('\'') || after.starts_with('"')) return ValueInDoubt(after);
    const std::string_view line = RestOfLine(after);
    return line.substr(0, line.rfind(';'));
  }
  // Anything else may be a column, whose line should stay readable.
  if (RE2::Consume(&after, yaml_value, &forms[0])) return forms[0];
  RE2::Consume(&after, compared_value, &forms[0], &forms[1], &forms[2]);
  return std::ranges::max(forms, {}, &std::string_view::size);
}

}  // namespace

std::string MaskOptionValue(std::string_view key, std::string_view value) {
  static const RE2 reference(R"(\$\{\w+\})");
  if (IsSecretKey(key)) return std::string(RE2::FullMatch(value, reference) ? value : kMask);
  const std::string masked = MaskUrlPasswords(ReplaceByMask(value, FindJdbcPasswords(value)));
  return ReplaceByMask(masked, FindSecretPairs(masked));
}

bool HoldsSecret(std::string_view key, std::string_view value) {
  return IsSecretKey(key) || !FindUrlPasswords(value).empty() || !FindSecretPairs(value).empty();
}

std::string MaskUrlPasswords(std::string_view text) {
  return ReplaceByMask(text, FindUrlPasswords(text));
}

std::string MaskScript(std::string_view text) {
  static const RE2 key_pattern(R"(([\w.-]+))", RE2::Latin1);
  Secrets secrets = FindUrlPasswords(text);
  std::ranges::copy(FindJdbcPasswords(text), std::back_inserter(secrets));
  std::string_view rest = text;
  // A key within a value is looked at too, since that value may have lost its closing quote.
  for (std::string_view key; RE2::FindAndConsume(&rest, key_pattern, &key);) {
    if (!IsSecretKey(key)) continue;
    secrets.push_back(ValueOfKey(text.substr(0, key.data() - text.data()), key, rest));
  }
  std::string masked(text);
  for (const std::string_view secret : secrets) {
    if (secret.empty()) continue;
    const auto begin = masked.begin() + (secret.data() - text.data());
    std::replace_if(begin, begin + std::ssize(secret), [](char c) { return c != '\n'; }, '*');
  }
  return masked;
}

}  // namespace inlet
