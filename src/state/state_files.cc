#include "state/state_files.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

#include "base/scratch_directory.h"
#include "storage/uri.h"

namespace inlet {
namespace {

/// Hands the first `size` bytes of a file to `take`, piece by piece, and returns their checksum.
Result<std::string> ReadPieces(arrow::io::RandomAccessFile& file, int64_t size,
                               const std::function<Status(std::string_view)>& take) {
  constexpr int64_t kPieceBytes = 1 << 20;
  XXH3_state_t hash{};
  XXH3_64bits_reset(&hash);
  for (int64_t at = 0; at < size; at += kPieceBytes) {
    ARROW_ASSIGN_OR_RAISE(const auto piece, file.ReadAt(at, std::min(kPieceBytes, size - at)));
    XXH3_64bits_update(&hash, piece->data(), piece->size());
    ARROW_RETURN_NOT_OK(take(std::string_view(*piece)));
  }
  return fmt::format("{:016x}", XXH3_64bits_digest(&hash));
}

bool IsPlainName(std::string_view name) {
  return !name.empty() && name.front() != '.' && name.find('/') == name.npos;
}

}  // namespace

Status StateFolder::Damaged(const StateFile& file, std::string_view how) const {
  return Error(
      "state file {} {}. Nothing was deleted. Put back a copy of this very file; or run once with "
      "--discard-state, to go on from the job's positions with empty state; or empty the job's "
      "tables and run with --fresh",
      JoinUri(uri_, file.name), how);
}

Result<StateFile> StateFolder::Upload(const std::filesystem::path& path, int64_t size,
                                      std::string name, const ScratchDirectory& scratch) const {
  const auto input = arrow::io::ReadableFile::Open(path);
  ARROW_RETURN_NOT_OK(scratch.Explain(input.status()));
  ARROW_ASSIGN_OR_RAISE(const auto output, storage_->Create(JoinUri(uri_, name)));
  ARROW_ASSIGN_OR_RAISE(std::string checksum, ReadPieces(**input, size, [&](auto piece) {
                          return output->Write(piece);
                        }));
  ARROW_RETURN_NOT_OK(output->Close());
  return StateFile{std::move(name), path.filename(), size, std::move(checksum)};
}

Status StateFolder::ReadWhole(const StateFile& file,
                              const std::function<Status(std::string_view)>& take) const {
  const std::string uri = JoinUri(uri_, file.name);
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> info, storage_->Stat(uri));
  if (!info) return Damaged(file, "is missing");
  ARROW_ASSIGN_OR_RAISE(const auto input, storage_->Open(uri));
  ARROW_ASSIGN_OR_RAISE(const std::string checksum, ReadPieces(*input, info->size, take));
  return checksum == file.checksum ? Status::OK()
                                   : Damaged(file, "is damaged: its checksum is wrong");
}

Status StateFolder::Download(const StateFile& file, const std::filesystem::path& directory,
                             const ScratchDirectory& scratch) const {
  if (!IsPlainName(file.local_name)) return Damaged(file, "has no usable name in the checkpoint");
  const auto output = arrow::io::FileOutputStream::Open(directory / file.local_name);
  ARROW_RETURN_NOT_OK(scratch.Explain(output.status()));
  ARROW_RETURN_NOT_OK(
      ReadWhole(file, [&](auto piece) { return scratch.Explain((*output)->Write(piece)); }));
  return scratch.Explain((*output)->Close());
}

Status StateFolder::CopyFrom(const StateFolder& other, const StateFile& file,
                             const std::string& name) const {
  ARROW_ASSIGN_OR_RAISE(const auto output, storage_->Create(JoinUri(uri_, name)));
  ARROW_RETURN_NOT_OK(other.ReadWhole(file, [&](auto piece) { return output->Write(piece); }));
  return output->Close();
}

Status StateFolder::Verify(const std::vector<StateSnapshot>& snapshots, bool reads) const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> listed, storage_->List(uri_));
  std::map<std::string_view, int64_t> sizes;
  for (const FileInfo& info : listed) sizes[BaseName(info.uri)] = info.size;
  for (const StateSnapshot& snapshot : snapshots) {
    for (const StateFile& file : snapshot.files) {
      const auto found = sizes.find(file.name);
      if (found == sizes.end()) return Damaged(file, "is missing");
      if (found->second != file.size) {
        return Damaged(
            file, fmt::format("is damaged: it has {} bytes, not {}", found->second, file.size));
      }
      if (reads) ARROW_RETURN_NOT_OK(ReadWhole(file, [](auto) { return Status::OK(); }));
    }
  }
  return Status::OK();
}

Result<std::vector<std::string>> StateFolder::List() const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> listed, storage_->List(uri_));
  std::vector<std::string> names;
  for (const FileInfo& info : listed) names.emplace_back(BaseName(info.uri));
  return names;
}

Status StateFolder::Delete(const std::string& name) const {
  return IsPlainName(name) ? storage_->Delete(JoinUri(uri_, name)) : Status::OK();
}

}  // namespace inlet
