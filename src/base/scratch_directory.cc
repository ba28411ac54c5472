#include "base/scratch_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/environment.h"

namespace inlet {
namespace {

constexpr std::string_view kScratchPrefix = "inlet-scratch-";

/// Returns a descriptor that holds the directory's lock, or -1.
int LockDirectory(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
  close(descriptor);
  return -1;
}

// A directory is empty until its owner has locked it, so an empty one may be in use.
void DeleteAbandoned(const std::filesystem::path& parent) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(parent, error)) {
    if (!entry.path().filename().string().starts_with(kScratchPrefix)) continue;
    if (std::filesystem::is_empty(entry.path(), error)) continue;
    const int lock = LockDirectory(entry.path());
    if (lock < 0) continue;
    std::filesystem::remove_all(entry.path(), error);
    close(lock);
  }
}

}  // namespace

ScratchDirectory::ScratchDirectory(const std::filesystem::path& parent)
    : parent_(parent.empty() ? FindEnvironment("TMPDIR").value_or("/tmp") : parent.string()) {}

ScratchDirectory::~ScratchDirectory() {
  if (lock_ < 0) return;
  std::error_code error;
  std::filesystem::remove_all(path_, error);
  close(lock_);
}

Status ScratchDirectory::Create() {
  std::error_code error;
  std::filesystem::create_directories(parent_, error);
  if (error) return Status::IOError(error.message());
  DeleteAbandoned(parent_);
  std::string name = parent_ / fmt::format("{}XXXXXX", kScratchPrefix);
  if (mkdtemp(name.data()) != nullptr) lock_ = LockDirectory(name);
  if (lock_ < 0) return Status::IOError(std::generic_category().message(errno));
  path_ = name;
  return Status::OK();
}

Result<std::filesystem::path> ScratchDirectory::NewPath(std::string_view purpose) {
  if (lock_ < 0) ARROW_RETURN_NOT_OK(Explain(Create()));
  return path_ / fmt::format("{}-{}", purpose, ++path_count_);
}

Status ScratchDirectory::Explain(const Status& status) const {
  if (status.ok()) return status;
  return Error(
      "the job's working files in {} cannot be used: {}. Nothing committed is lost. Make room "
      "there, or SET 'io.tmp.dirs' to a directory on another local disk",
      parent_.string(), status.message());
}

}  // namespace inlet
