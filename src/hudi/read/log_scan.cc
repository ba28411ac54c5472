#include "hudi/read/log_scan.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <optional>

#include "base/big_endian.h"
#include "base/text.h"

namespace inlet::hudi {
namespace {

constexpr size_t kMaxOpenLogs = 16;
constexpr int64_t kMaxTornHeaderBytes = 1 << 20;

struct TornFrame {
  /// Empty if the header does not reach that far.
  std::string instant;
  /// Whether the block is shorter than it says, as when a write is interrupted.
  bool is_cut_short = false;
};

/// What is left of the frame of the block in [begin, end).
Result<TornFrame> ReadTornFrame(arrow::io::RandomAccessFile& file, int64_t begin, int64_t end) {
  TornFrame frame;
  begin += std::ssize(kLogMagic);
  if (begin >= end) return frame;
  ARROW_ASSIGN_OR_RAISE(const auto buffer,
                        file.ReadAt(begin, std::min(end - begin, kMaxTornHeaderBytes)));
  std::string_view bytes(*buffer);
  frame.is_cut_short = TakeBigEndian<int64_t>(&bytes).value_or(0) > end - begin - 8;
  if (!TakeBigEndian<uint64_t>(&bytes)) return frame;  // The format version and the type.
  for (uint32_t left = TakeBigEndian<uint32_t>(&bytes).value_or(0); left > 0; --left) {
    const std::optional<uint32_t> key = TakeBigEndian<uint32_t>(&bytes);
    const std::optional<uint32_t> size = TakeBigEndian<uint32_t>(&bytes);
    if (!size || *size > bytes.size()) break;
    if (key == static_cast<uint32_t>(HeaderKey::kInstantTime)) {
      frame.instant = bytes.substr(0, *size);
    }
    bytes.remove_prefix(*size);
  }
  return frame;
}

}  // namespace

Result<LogScan> LogScan::Open(Storage& storage, std::vector<std::string> uris,
                              const std::function<bool(std::string_view)>& is_valid_instant) {
  LogScan scan(storage, std::move(uris));
  const auto all = [](std::string_view) { return true; };
  for (size_t file = 0; file < scan.uris_.size(); ++file) {
    ARROW_RETURN_NOT_OK(scan.AddFile(file, is_valid_instant ? is_valid_instant : all));
  }
  ARROW_RETURN_NOT_OK(scan.CheckTornBlocks());
  return scan;
}

Status LogScan::AddFile(size_t file,
                        const std::function<bool(std::string_view)>& is_valid_instant) {
  ARROW_ASSIGN_OR_RAISE(const auto input, storage_->Open(uris_[file]));
  ARROW_ASSIGN_OR_RAISE(const int64_t size, input->GetSize());
  ARROW_ASSIGN_OR_RAISE(auto reader, LogFileReader::Open(input, uris_[file]));
  for (int64_t end = 0;;) {
    ARROW_ASSIGN_OR_RAISE(std::optional<LogBlock> block, reader->Next());
    ARROW_ASSIGN_OR_RAISE(const TornFrame torn,
                          ReadTornFrame(*input, end, block ? block->offset : size));
    // A task that is tried again may append its blocks to what its first try left.
    const bool is_repeated = torn.is_cut_short && block && block->instant() == torn.instant;
    if (!torn.instant.empty() && !is_repeated && is_valid_instant(torn.instant)) {
      torn_.push_back({file, {.header = {{HeaderKey::kInstantTime, torn.instant}}, .offset = end}});
    }
    if (!block) break;
    end = block->end;
    if (block->is_rollback()) {
      const auto undone = [&](const Block& earlier) {
        return earlier.frame.instant() == block->Get(HeaderKey::kTargetInstantTime);
      };
      std::erase_if(blocks_, undone);
      std::erase_if(torn_, undone);
      continue;
    }
    // A log compaction only repeats blocks that are still in the slice.
    const bool has_changes = (block->is_data() || block->type == BlockType::kDelete) &&
                             block->Get(HeaderKey::kCompactedBlockTimes).empty();
    if (has_changes && is_valid_instant(block->instant()))
      blocks_.push_back({file, std::move(*block)});
  }
  if (open_.size() < kMaxOpenLogs) open_[file] = std::move(reader);
  return Status::OK();
}

// A task that is tried again may also write its blocks to another file.
Status LogScan::CheckTornBlocks() const {
  for (const Block& torn : torn_) {
    const bool written_again = std::ranges::any_of(blocks_, [&](const Block& block) {
      return block.file != torn.file && block.frame.instant() == torn.frame.instant();
    });
    if (written_again) continue;
    return Error(
        "{} is damaged: the block at byte {} belongs to the completed commit {}, but is not whole; "
        "restore the file",
        uri(torn), torn.frame.offset, Excerpt(torn.frame.instant()));
  }
  return Status::OK();
}

Result<const LogFileReader*> LogScan::ReaderOf(const Block& block) {
  if (!open_.contains(block.file)) {
    if (open_.size() >= kMaxOpenLogs) open_.erase(open_.begin());
    ARROW_ASSIGN_OR_RAISE(auto reader, LogFileReader::Open(*storage_, uri(block)));
    open_[block.file] = std::move(reader);
  }
  return open_[block.file].get();
}

}  // namespace inlet::hudi
