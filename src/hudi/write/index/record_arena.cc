#include "hudi/write/index/record_arena.h"

#include <algorithm>

namespace inlet::hudi {

uint64_t RecordArena::Allocate(size_t size) {
  if (last_chunk_used_ + size <= kChunkBytes) {
    const size_t offset = std::exchange(last_chunk_used_, last_chunk_used_ + size);
    return (chunks_.size() - 1) * kChunkBytes + offset;
  }
  const size_t first = chunks_.size();
  const size_t count = (size + kChunkBytes - 1) / kChunkBytes;
  chunks_.resize(first + count);
  chunks_[first].resize(count * kChunkBytes);
  last_chunk_used_ = std::min(size, kChunkBytes);
  return first * kChunkBytes;
}

Status RecordArena::Read(uint64_t address, size_t size, std::string* bytes) const {
  bytes->resize(std::min<size_t>(size, file_.size() - address));
  return file_.ReadAt(static_cast<int64_t>(address), bytes->data(), bytes->size());
}

Status RecordArena::Write(uint64_t address, std::string_view bytes) {
  return file_.WriteAt(static_cast<int64_t>(address), bytes);
}

Status RecordArena::ShrinkTo(int64_t bytes) {
  // The last chunk stays while it has room.
  while (resident_bytes() > std::max<int64_t>(bytes, kChunkBytes)) {
    const std::vector<char> oldest = std::move(chunks_[file_.size() / kChunkBytes]);
    ARROW_RETURN_NOT_OK(file_.Append({oldest.data(), oldest.size()}));
  }
  return Status::OK();
}

}  // namespace inlet::hudi
