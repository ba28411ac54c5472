#include "connectors/jdbc/database/jdbc_url.h"

#include <arrow/util/uri.h>

#include <algorithm>

#include "base/text.h"
#include "storage/uri.h"

namespace inlet::jdbc {
namespace {

constexpr std::string_view kUrlForms =
    "jdbc:mysql://host:port/database or jdbc:postgresql://host:port/database";

/// Removes and returns the text before the first of the separators, which stays.
std::string_view TakeUntil(std::string_view& text, std::string_view separators) {
  const std::string_view taken = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(taken.size());
  return taken;
}

std::string Unescape(std::string_view text) { return arrow::util::UriUnescape(text); }

bool IsWord(std::string_view text, std::string_view more_characters) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) || more_characters.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

Status CheckScheme(const std::string& scheme, std::string_view rest) {
  if (scheme == "mariadb") {
    return Error("Flink has no dialect for jdbc:mariadb; write the URL as jdbc:mysql://...");
  }
  if (scheme != "mysql" && scheme != "postgresql") {
    return Error("a jdbc:{} database is not supported; the URL must be {}", scheme, kUrlForms);
  }
  if (rest.starts_with("://")) return Status::OK();
  return Error("this form of a jdbc:{} URL is not supported; it must be {}", scheme, kUrlForms);
}

Result<JdbcUrl::Host> ParseHost(std::string_view text, int default_port) {
  auto [name, port_text] = SplitAuthority(text);
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  const int64_t port = port_text.empty() ? default_port : ParseInteger(port_text).value_or(0);
  if (IsWord(name, "._-:%") && port >= 1 && port <= 65'535) {
    return JdbcUrl::Host{std::string(name), static_cast<int>(port)};
  }
  return Error("the URL has no valid host and port; it must be {}", kUrlForms);
}

void ParseParameters(std::string_view query, JdbcUrl& url) {
  for (const std::string& pair : SplitText(query, '&')) {
    std::string_view value = pair;
    std::string_view name = Trim(TakeUntil(value, "="));
    if (!value.empty()) value.remove_prefix(1);
    // A URL that was copied from an XML file has `&amp;`.
    if (name.starts_with("amp;")) name.remove_prefix(4);
    if (name == "user") {
      url.user = Unescape(value);
    } else if (name == "password") {
      url.password = Unescape(value);
    } else if (!name.empty()) {
      url.parameters.Set(std::string(name), Unescape(Trim(value)));
    }
  }
}

}  // namespace

std::string JdbcUrl::Host::ToString() const {
  const bool is_ipv6 = name.find(':') != std::string::npos;
  return is_ipv6 ? fmt::format("[{}]:{}", name, port) : fmt::format("{}:{}", name, port);
}

Result<JdbcUrl> JdbcUrl::Parse(std::string_view text) {
  text = Trim(text);
  const bool is_jdbc = text.starts_with("jdbc:");
  if (is_jdbc) text.remove_prefix(5);
  JdbcUrl url{.scheme = std::string(TakeUntil(text, ":"))};
  if (!is_jdbc || !IsWord(url.scheme, "-")) return Error("the URL must be {}", kUrlForms);
  ARROW_RETURN_NOT_OK(CheckScheme(url.scheme, text));
  text.remove_prefix(3);

  std::string_view authority = TakeUntil(text, "/?");
  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) {
    std::string_view login = authority.substr(0, at);
    url.user = Unescape(TakeUntil(login, ":"));
    if (!login.empty()) url.password = Unescape(login.substr(1));
    authority.remove_prefix(at + 1);
  }
  for (const std::string& host : SplitText(authority, ',')) {
    ARROW_ASSIGN_OR_RAISE(url.hosts.emplace_back(),
                          ParseHost(Trim(host), url.scheme == "mysql" ? 3306 : 5432));
  }
  if (const std::string_view path = TakeUntil(text, "?"); !path.empty()) {
    url.database = Unescape(path.substr(1));
  }
  if (!text.empty()) ParseParameters(text.substr(1), url);
  return url;
}

Status JdbcUrl::CheckParameters(const OptionList& applied, std::string_view harmless) const {
  std::vector<std::string> known = SplitText(harmless, ' ');
  const std::vector<std::string> ignored = known;
  for (const OptionSpec* option : applied) {
    known.push_back(option->name);
    known.insert(known.end(), option->old_names.begin(), option->old_names.end());
  }
  for (const auto& [name, entry] : parameters.entries()) {
    const auto is_it = [&](const std::string& each) { return EqualsIgnoreCase(each, name); };
    if (std::ranges::count(known, name) > 0 || std::ranges::any_of(ignored, is_it)) continue;
    // What follows an unescaped `&` in a password looks like a parameter without a value.
    if (entry.value.empty() && !password.empty()) {
      return Error("the URL has a parameter without a value; in a password, write & as %26");
    }
    return Error("the URL's parameter '{}' is not supported; remove it{}", Excerpt(name),
                 DidYouMean(name, known));
  }
  return Status::OK();
}

std::string WithDatabase(std::string_view url, std::string_view database) {
  const size_t authority = url.find("://") + 3;
  const size_t path = std::min(url.find_first_of("/?", authority), url.size());
  const size_t query = std::min(url.find('?', path), url.size());
  return fmt::format("{}/{}{}", url.substr(0, path), arrow::util::UriEscape(database),
                     url.substr(query));
}

}  // namespace inlet::jdbc
