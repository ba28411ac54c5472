#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace inlet {

struct FileInfo {
  std::string uri;
  bool is_directory = false;
  int64_t size = 0;
  int64_t modified_millis = 0;
};

/// A Storage holds files by URI, with the guarantees that the commit protocol needs. It is
/// thread-safe.
///
/// URIs are in Hadoop's form, with nothing percent-decoded (see storage/uri.h). Missing parent
/// directories are created. A call that failed may still have taken effect. An unreachable server
/// gives a transient error.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Normalises the URI, and fills in what only the configuration knows, such as which NameNode
  /// `hdfs:///t` means. Two spellings of one location give the same result. Asks no server.
  virtual Result<std::string> Resolve(const std::string& path_or_uri);

  /// Describes a file or a directory, or returns nothing if it is missing.
  virtual Result<std::optional<FileInfo>> Stat(const std::string& uri) = 0;
  /// Returns a directory's children, sorted by name, or none if it is missing.
  virtual Result<std::vector<FileInfo>> List(const std::string& uri) = 0;
  virtual Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& uri) = 0;

  /// Starts a file, replacing any other. Its bytes are durable once Close returns, and its name
  /// after SyncDirectory.
  virtual Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& uri) = 0;
  /// Moves a closed file. `to` appears whole or not at all, and is durable after SyncDirectory. The
  /// call is idempotent: it succeeds if `to` exists, whether or not `from` still does, and fails if
  /// neither does. `to` is never replaced, and `from` is gone afterwards. Both must be on one file
  /// system. A directory can be moved too, to a name that is free, except on S3.
  virtual Status Move(const std::string& from, const std::string& to) = 0;
  /// Makes the names in a directory, and the directory itself, survive a power loss.
  virtual Status SyncDirectory(const std::string& uri) = 0;

  /// Writes a small file atomically and durably. Returns false, with nothing changed, if it exists.
  /// Of several racing callers, on any hosts, exactly one gets true.
  virtual Result<bool> WriteIfAbsent(const std::string& uri, std::string_view content) = 0;
  /// Writes or replaces a small file atomically, but not durably.
  virtual Status Replace(const std::string& uri, std::string_view content) = 0;

  virtual Status MakeDirectory(const std::string& uri) = 0;
  /// Deletes a file, or a directory with all that it holds. Succeeds if it is missing.
  virtual Status Delete(const std::string& uri) = 0;

  /// Returns a small file's content, or nothing if it is missing.
  Result<std::optional<std::string>> Read(const std::string& uri);

 protected:
  /// Completes a Move that an earlier call began or finished. Returns `from` if it is still to
  /// move.
  Result<std::optional<FileInfo>> BeginMove(const std::string& from, const std::string& to);
};

}  // namespace inlet
