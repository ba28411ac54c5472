// URLs as java.net.URL reads them: nothing is decoded, and only its protocols are known.
#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "functions/registry.h"

namespace inlet {
namespace {

using std::string_view;
using Text = std::optional<string_view>;

struct Url {
  Text protocol, authority, user_info, host = "", file, path, query, reference;
};

/// Removes the first `mark` and what follows it, and gives the latter.
Text CutAfter(char mark, string_view* text) {
  const size_t position = text->find(mark);
  if (position == string_view::npos) return std::nullopt;
  const string_view after = text->substr(position + 1);
  *text = text->substr(0, position);
  return after;
}

/// False if the port is not a number.
bool ParseAuthority(string_view text, Url* url) {
  url->authority = text;
  if (const Text after = CutAfter('@', &text)) {
    if (after->find('@') != string_view::npos) return true;
    url->user_info = std::exchange(text, *after);
  }
  const size_t colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  url->host = text.substr(0, colon);
  if (colon == string_view::npos || colon + 1 == text.size()) return true;
  const int64_t port = ParseInteger(text.substr(colon + 1)).value_or(-2);
  return port >= -1 && std::in_range<int32_t>(port);
}

std::optional<Url> ParseUrl(string_view text) {
  static constexpr std::array<string_view, 6> kProtocols = {"http", "https", "ftp",
                                                            "file", "jar",   "mailto"};
  text = Trim(text);
  if (EqualsIgnoreCase(text.substr(0, 4), "url:")) text.remove_prefix(4);
  Text rest = CutAfter(':', &text);
  const auto* protocol = std::ranges::find_if(
      kProtocols, [&](string_view name) { return EqualsIgnoreCase(name, text); });
  if (!rest || protocol == kProtocols.end()) return std::nullopt;

  Url url = {.protocol = *protocol, .reference = CutAfter('#', &*rest)};
  if (rest->starts_with("//")) {
    const string_view authority = rest->substr(2, rest->find_first_of("/?", 2) - 2);
    if (!ParseAuthority(authority, &url)) return std::nullopt;
    rest->remove_prefix(2 + authority.size());
  }
  url.file = rest;
  url.query = CutAfter('?', &*rest);
  url.path = rest;
  return url;
}

Text UrlPart(string_view text, string_view part) {
  static constexpr std::pair<string_view, Text Url::*> kParts[] = {
      {"HOST", &Url::host},           {"PATH", &Url::path},         {"QUERY", &Url::query},
      {"REF", &Url::reference},       {"PROTOCOL", &Url::protocol}, {"FILE", &Url::file},
      {"AUTHORITY", &Url::authority}, {"USERINFO", &Url::user_info}};
  const std::optional<Url> url = ParseUrl(text);
  for (const auto& [name, member] : kParts) {
    if (url && name == part) return (*url).*member;
  }
  return std::nullopt;
}

Text QueryValue(string_view text, string_view part, string_view key) {
  for (Text rest = part == "QUERY" ? UrlPart(text, part) : std::nullopt; rest;) {
    string_view pair = *rest;
    rest = CutAfter('&', &pair);
    if (pair.starts_with(key) && pair.substr(key.size()).starts_with('='))
      return pair.substr(key.size() + 1);
  }
  return std::nullopt;
}

}  // namespace

Family UrlFunctions() {
  return {"URLs",
          {
              {"PARSE_URL",
               "The HOST, PATH, QUERY, REF, PROTOCOL, AUTHORITY, FILE or USERINFO, or one key of "
               "the QUERY.",
               "PARSE_URL('https://example.com/p?id=7', 'QUERY', 'id') = '7'",
               {{"(STRING, STRING) -> STRING", PerRow(UrlPart)},
                {"(STRING, STRING, STRING) -> STRING", PerRow(QueryValue)}}},
          }};
}

}  // namespace inlet
