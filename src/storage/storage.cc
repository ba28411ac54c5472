#include "storage/storage.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "storage/uri.h"

namespace inlet {
namespace {

Result<std::optional<std::string>> ReadWhole(Storage& storage, const std::string& uri) {
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Open(uri));
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
  ARROW_ASSIGN_OR_RAISE(const auto content, file->Read(size));
  return std::optional(content->ToString());
}

}  // namespace

Result<std::string> Storage::Resolve(const std::string& path_or_uri) {
  return NormalizeUri(path_or_uri);
}

Result<std::optional<std::string>> Storage::Read(const std::string& uri) {
  Result<std::optional<std::string>> content = ReadWhole(*this, uri);
  if (content.ok() || IsTransient(content.status())) return content;
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> info, Stat(uri));
  if (!info) return std::nullopt;
  // It may have appeared since the first try.
  return ReadWhole(*this, uri);
}

Result<std::optional<FileInfo>> Storage::BeginMove(const std::string& from, const std::string& to) {
  // In this order, a file that another process moves meanwhile is seen in at least one place.
  ARROW_ASSIGN_OR_RAISE(std::optional<FileInfo> source, Stat(from));
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> target, Stat(to));
  if (!source && !target) {
    return Status::IOError(fmt::format("cannot move '{}' to '{}': neither exists", from, to));
  }
  if (!target) return source;
  if (!source || from == to) return std::nullopt;
  if (source->is_directory || target->is_directory) {
    return Status::IOError(fmt::format("cannot move '{}' to '{}', which exists", from, to));
  }
  ARROW_RETURN_NOT_OK(Delete(from));
  return std::nullopt;
}

}  // namespace inlet
