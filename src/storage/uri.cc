#include "storage/uri.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <random>
#include <vector>

#include "base/secrets.h"
#include "base/text.h"

namespace inlet {
namespace {

std::string& OverriddenDirectory() {
  static std::string directory;
  return directory;
}

bool IsScheme(std::string_view text) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '-' || c == '.';
  };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0 &&
         std::ranges::all_of(text, is_allowed);
}

std::string NormalizePath(std::string_view path) {
  std::vector<std::string> names;
  for (std::string& name : SplitText(path, '/')) {
    if (name == "..") {
      if (!names.empty()) names.pop_back();
    } else if (!name.empty() && name != ".") {
      names.push_back(std::move(name));
    }
  }
  return fmt::format("/{}", fmt::join(names, "/"));
}

Result<std::string> NormalizeLocal(const UriParts& parts) {
  if (!parts.authority.empty() && parts.authority != "localhost") {
    return Error("'file://{0}{1}' names a host; for a local path write 'file:///{0}{1}'",
                 Excerpt(parts.authority), Excerpt(parts.path));
  }
  if (parts.path.starts_with('/')) return "file:" + NormalizePath(parts.path);
  if (parts.path.empty()) return Error("the path is empty");
  if (!OverriddenDirectory().empty()) {
    return "file:" + NormalizePath(fmt::format("{}/{}", OverriddenDirectory(), parts.path));
  }
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(parts.path, error);
  if (error) return Error("cannot find the working directory: {}", error.message());
  return "file:" + NormalizePath(absolute.native());
}

std::string_view WithoutFinalSlashes(std::string_view text) {
  return text.substr(0, text.find_last_not_of('/') + 1);
}

}  // namespace

void OverrideWorkingDirectory(const std::string& path) { OverriddenDirectory() = path; }

UriParts SplitUri(std::string_view uri) {
  const size_t colon = uri.find(":/");
  if (colon == std::string_view::npos || !IsScheme(uri.substr(0, colon))) return {.path = uri};
  UriParts parts{.scheme = uri.substr(0, colon), .path = uri.substr(colon + 1)};
  if (parts.path.starts_with("//")) {
    const size_t end = std::min(parts.path.find('/', 2), parts.path.size());
    parts.authority = parts.path.substr(2, end - 2);
    parts.path.remove_prefix(end);
  }
  return parts;
}

std::string_view OriginOf(std::string_view uri) {
  return uri.substr(0, uri.size() - SplitUri(uri).path.size());
}

std::pair<std::string_view, std::string_view> SplitAuthority(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  if (colon == std::string_view::npos || authority.ends_with(']')) return {authority, {}};
  return {authority.substr(0, colon), authority.substr(colon + 1)};
}

Result<std::string> NormalizeUri(std::string_view path_or_uri) {
  if (path_or_uri.find('\0') != std::string_view::npos) {
    return Error("the path '{}' holds a NUL character", Excerpt(path_or_uri));
  }
  const UriParts parts = SplitUri(path_or_uri);
  std::string scheme = ToLower(parts.scheme);
  if (scheme == "s3" || scheme == "s3n" || scheme == "s3p") scheme = "s3a";
  const bool is_s3 = scheme == "s3a";
  // A path is shown and stored in many places.
  if (!is_s3 && !parts.authority.empty() && MaskUrlPasswords(path_or_uri) != path_or_uri) {
    return Error("a path cannot hold a password; remove the 'user:password@' from it");
  }
  if (scheme.empty() || scheme == "file") return NormalizeLocal(parts);

  if (is_s3 && parts.authority.empty()) {
    return Error("'{}' names no bucket; write s3://bucket/path", Excerpt(path_or_uri));
  }
  if (is_s3 && parts.authority.find_first_of(":@") != std::string_view::npos) {
    return Error("an S3 path cannot hold keys; set 's3.access-key' and 's3.secret-key' instead");
  }
  const std::string path = NormalizePath(parts.path);
  if (parts.authority.empty()) return fmt::format("{}:{}", scheme, path);
  return fmt::format("{}://{}{}", scheme, parts.authority, path);
}

bool IsWithin(std::string_view uri, std::string_view directory) {
  directory = WithoutFinalSlashes(directory);
  return uri.starts_with(directory) &&
         (uri.size() == directory.size() || uri[directory.size()] == '/');
}

std::string JoinUri(std::string_view directory, std::string_view name) {
  if (name.empty()) return std::string(directory);
  return fmt::format("{}/{}", WithoutFinalSlashes(directory), name);
}

std::string ParentUri(std::string_view uri) {
  const std::string_view path = WithoutFinalSlashes(SplitUri(uri).path);
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos && !path.empty()) return ".";
  return fmt::format("{}{}", OriginOf(uri),
                     path.empty() || slash == 0 ? "/" : path.substr(0, slash));
}

std::string_view BaseName(std::string_view uri) {
  const std::string_view path = WithoutFinalSlashes(SplitUri(uri).path);
  return path.substr(path.rfind('/') + 1);
}

bool IsHiddenName(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

std::string TemporarySibling(std::string_view uri) {
  std::random_device random;
  return JoinUri(ParentUri(uri), fmt::format(".{:08x}{:08x}.tmp", random(), random()));
}

}  // namespace inlet
