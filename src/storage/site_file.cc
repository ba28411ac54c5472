#include "storage/site_file.h"

#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "base/environment.h"
#include "base/text.h"
#include "storage/site_file_registry.h"
#include "storage/uri.h"

namespace inlet {
namespace {

constexpr int kMaxFiles = 32;
// Hadoop's own limit.
constexpr int kMaxSubstitutions = 20;
constexpr size_t kMaxExpandedSize = 1 << 20;

// Hadoop takes `<name>x</name>` and `name="x"` alike.
std::string FieldOf(const pugi::xml_node& property, const char* field) {
  const pugi::xml_node child = property.child(field);
  return std::string(Trim(child ? child.text().get() : property.attribute(field).value()));
}

class SiteReader {
 public:
  explicit SiteReader(Storage& storage) : storage_(storage) {}

  Result<bool> Read(const std::string& uri) {
    if (++file_count_ > kMaxFiles) {
      return Error("'{}' is included in a loop, or by more than {} files", uri, kMaxFiles);
    }
    ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> text, storage_.Read(uri));
    if (!text) return false;
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(text->data(), text->size());
    if (!parsed) {
      const auto before = std::string_view(*text).substr(0, parsed.offset);
      return Error("{}:{}: not valid XML: {}", uri, std::ranges::count(before, '\n') + 1,
                   ToLower(parsed.description()));
    }
    const pugi::xml_node root = document.child("configuration");
    if (!root) return Error("'{}' has no <configuration> element", uri);
    for (const pugi::xml_node& node : root.children()) {
      const std::string_view element = node.name();
      if (element == "property") Add(node);
      if (element.ends_with(":include")) ARROW_RETURN_NOT_OK(Include(node, uri));
    }
    return true;
  }

  const Properties& settings() const { return settings_; }

 private:
  void Add(const pugi::xml_node& property) {
    const std::string key = FieldOf(property, "name");
    const std::string value = FieldOf(property, "value");
    if (key.empty() || value.empty() || final_keys_.contains(key)) return;
    settings_.Set(key, value);
    if (FieldOf(property, "final") == "true") final_keys_.insert(key);
  }

  Status Include(const pugi::xml_node& include, const std::string& from) {
    std::string uri = include.attribute("href").value();
    if (!SplitUri(uri).path.starts_with('/')) uri = JoinUri(ParentUri(from), uri);
    ARROW_ASSIGN_OR_RAISE(const bool found, Read(uri));
    const bool has_fallback = !include.first_child().empty();
    if (!found && !has_fallback) return Error("'{}' includes '{}', which is missing", from, uri);
    return Status::OK();
  }

  Storage& storage_;
  Properties settings_;
  std::set<std::string> final_keys_;
  int file_count_ = 0;
};

std::optional<std::string> FindVariable(const Properties& settings, const std::string& name) {
  if (name.starts_with("env.") || name.starts_with("env:")) return FindEnvironment(name.substr(4));
  return settings.GetText(name);
}

std::string Expand(const Properties& settings, std::string text) {
  size_t begin = 0;
  for (int count = 0; count < kMaxSubstitutions && text.size() < kMaxExpandedSize; ++count) {
    begin = text.find("${", begin);
    const size_t end = text.find('}', begin);
    if (end == std::string::npos) break;
    if (const auto value = FindVariable(settings, text.substr(begin + 2, end - begin - 2))) {
      text.replace(begin, end + 1 - begin, *value);
    } else {
      begin = end;
    }
  }
  return text;
}

}  // namespace

Result<std::optional<Properties>> ReadSiteFile(Storage& storage, const std::string& uri) {
  return SiteFileRegistry::OfProcess().Read(uri, [&]() -> Result<std::optional<Properties>> {
    SiteReader reader(storage);
    ARROW_ASSIGN_OR_RAISE(const bool found, reader.Read(uri));
    return found ? std::optional(reader.settings()) : std::nullopt;
  });
}

Properties ExpandVariables(const Properties& settings) {
  Properties expanded;
  for (const auto& [key, entry] : settings.entries()) {
    expanded.Set(key, Expand(settings, entry.value), entry.key_span, entry.value_span);
  }
  return expanded;
}

}  // namespace inlet
