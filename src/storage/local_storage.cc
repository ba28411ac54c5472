#include "storage/local_storage.h"

#include <arrow/io/file.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <utility>

#include "base/mutex.h"
#include "storage/buffered_output.h"
#include "storage/posix_file.h"
#include "storage/uri.h"

namespace inlet {
namespace {

std::string PathOf(std::string_view uri) { return std::string(SplitUri(uri).path); }

Status ToStatus(std::string_view action, std::string_view path, const std::error_code& error) {
  errno = error.value();
  return error ? SystemError(action, path) : Status::OK();
}

// Holds no descriptor between writes, so the number of files being written has no limit.
class LocalOutput : public BufferedOutput {
 public:
  explicit LocalOutput(std::string path) : path_(std::move(path)) {}

 private:
  Status Append(std::string_view bytes) override { return Extend(bytes, /*sync=*/false); }
  Status Finish(std::string_view bytes) override { return Extend(bytes, /*sync=*/true); }

  Status Extend(std::string_view bytes, bool sync) {
    ARROW_ASSIGN_OR_RAISE(PosixFile file, PosixFile::Open(path_, O_WRONLY));
    ARROW_RETURN_NOT_OK(file.WriteAt(size_, bytes));
    size_ += std::ssize(bytes);
    if (sync) ARROW_RETURN_NOT_OK(file.Sync());
    return file.Close();
  }

  std::string path_;
  int64_t size_ = 0;
};

// A hidden file beside its destination, removed at the end of the scope if it is still there.
class Draft {
 public:
  explicit Draft(std::string_view destination) : path_(PathOf(TemporarySibling(destination))) {}
  ~Draft() { unlink(path_.c_str()); }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const char* path() const { return path_.c_str(); }

  Status Write(std::string_view content, bool sync) const {
    ARROW_ASSIGN_OR_RAISE(PosixFile file, PosixFile::Open(path_, O_WRONLY | O_CREAT | O_EXCL));
    ARROW_RETURN_NOT_OK(file.WriteAt(0, content));
    if (sync) ARROW_RETURN_NOT_OK(file.Sync());
    return file.Close();
  }

 private:
  std::string path_;
};

Status SyncEntries(const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const PosixFile file, PosixFile::Open(directory, O_RDONLY | O_DIRECTORY));
  return file.Sync();
}

class LocalStorage : public Storage {
 public:
  Result<std::optional<FileInfo>> Stat(const std::string& uri) override {
    const std::string path = PathOf(uri);
    struct stat info{};
    if (stat(path.c_str(), &info) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      return SystemError("look at", path);
    }
    const bool is_directory = S_ISDIR(info.st_mode);
    return FileInfo{
        .uri = uri,
        .is_directory = is_directory,
        .size = is_directory ? 0 : info.st_size,
        .modified_millis = info.st_mtim.tv_sec * 1000 + info.st_mtim.tv_nsec / 1'000'000};
  }

  Result<std::vector<FileInfo>> List(const std::string& uri) override {
    const std::string path = PathOf(uri);
    std::vector<FileInfo> children;
    std::error_code error;
    std::filesystem::directory_iterator entry(path, error);
    if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory) {
      return children;
    }
    for (; !error && entry != std::default_sentinel; entry.increment(error)) {
      ARROW_ASSIGN_OR_RAISE(auto child, Stat(JoinUri(uri, entry->path().filename().native())));
      if (child) children.push_back(std::move(*child));
    }
    ARROW_RETURN_NOT_OK(ToStatus("list", path, error));
    std::ranges::sort(children, {}, &FileInfo::uri);
    return children;
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& uri) override {
    const std::string path = PathOf(uri);
    if (access(path.c_str(), R_OK) != 0) return SystemError("open", path);
    return arrow::io::ReadableFile::Open(path);
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& uri) override {
    ARROW_RETURN_NOT_OK(MakeDirectory(ParentUri(uri)));
    ARROW_RETURN_NOT_OK(PosixFile::Open(PathOf(uri), O_WRONLY | O_CREAT | O_TRUNC));
    return std::make_shared<LocalOutput>(PathOf(uri));
  }

  Status Move(const std::string& from, const std::string& to) override {
    ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> source, BeginMove(from, to));
    if (!source) return Status::OK();
    ARROW_RETURN_NOT_OK(MakeDirectory(ParentUri(to)));
    if (rename(PathOf(from).c_str(), PathOf(to).c_str()) == 0) return Status::OK();
    const Status failure = SystemError(fmt::format("move '{}' to", PathOf(from)), PathOf(to));
    // Another process may have made the same move.
    return Stat(to).ValueOr(std::nullopt) ? Status::OK() : failure;
  }

  Status SyncDirectory(const std::string& uri) override {
    const std::string path = PathOf(uri);
    if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return Status::OK();
    ARROW_RETURN_NOT_OK(SyncEntries(path));
    // Whoever created the ancestors, the metastore or a run that was killed, may not have synced.
    for (std::string child = path; child != "/"; child = ParentUri(child)) {
      ARROW_RETURN_NOT_OK(SyncNameOnce(child));
    }
    return Status::OK();
  }

  Result<bool> WriteIfAbsent(const std::string& uri, std::string_view content) override {
    ARROW_RETURN_NOT_OK(MakeDirectory(ParentUri(uri)));
    bool written = false;
    {
      const Draft draft(uri);
      ARROW_RETURN_NOT_OK(draft.Write(content, /*sync=*/true));
      const std::string path = PathOf(uri);
      written = link(draft.path(), path.c_str()) == 0;
      if (!written && errno != EEXIST) return SystemError("create", path);
    }
    // Also when it was there: the caller may be repeating a call that failed at this step.
    ARROW_RETURN_NOT_OK(SyncDirectory(ParentUri(uri)));
    return written;
  }

  Status Replace(const std::string& uri, std::string_view content) override {
    ARROW_RETURN_NOT_OK(MakeDirectory(ParentUri(uri)));
    const Draft draft(uri);
    ARROW_RETURN_NOT_OK(draft.Write(content, /*sync=*/false));
    const std::string path = PathOf(uri);
    if (rename(draft.path(), path.c_str()) != 0) return SystemError("replace", path);
    return Status::OK();
  }

  Status MakeDirectory(const std::string& uri) override {
    std::error_code error;
    std::filesystem::create_directories(PathOf(uri), error);
    return ToStatus("create the directory", PathOf(uri), error);
  }

  Status Delete(const std::string& uri) override {
    const std::string path = PathOf(uri);
    if (unlink(path.c_str()) == 0 || errno == ENOENT || errno == ENOTDIR) return Status::OK();
    if (errno != EISDIR) return SystemError("delete", path);
    // Hidden first, so that a crash cannot leave half a table in view.
    const std::string hidden = TemporarySibling(path);
    const bool is_hidden = rename(path.c_str(), hidden.c_str()) == 0;
    std::error_code error;
    std::filesystem::remove_all(is_hidden ? hidden : path, error);
    return ToStatus("delete", path, error);
  }

 private:
  // Path and file handle. Paths and inodes are both reused; a handle also has a generation.
  using Identity = std::pair<std::string, std::string>;
  static constexpr size_t kMaxRemembered = 10'000;

  Status SyncNameOnce(const std::string& path) {
    alignas(file_handle) char bytes[sizeof(file_handle) + MAX_HANDLE_SZ] = {};
    auto* handle = reinterpret_cast<file_handle*>(bytes);
    handle->handle_bytes = MAX_HANDLE_SZ;
    int mount = 0;
    const bool is_known =
        name_to_handle_at(AT_FDCWD, path.c_str(), handle, &mount, AT_SYMLINK_FOLLOW) == 0;
    const Identity identity{path, {bytes, sizeof(file_handle) + handle->handle_bytes}};
    if (const MutexLock lock(mutex_); is_known && durable_.contains(identity)) {
      return Status::OK();
    }
    // This user made nothing in a directory that is closed to them.
    const std::string parent = ParentUri(path);
    if (access(parent.c_str(), R_OK | W_OK) == 0) ARROW_RETURN_NOT_OK(SyncEntries(parent));
    const MutexLock lock(mutex_);
    if (durable_.size() == kMaxRemembered) durable_.clear();
    durable_.insert(identity);
    return Status::OK();
  }

  Mutex mutex_;
  std::set<Identity> durable_ GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<Storage> MakeLocalStorage() { return std::make_shared<LocalStorage>(); }

}  // namespace inlet
