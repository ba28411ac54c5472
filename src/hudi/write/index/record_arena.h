#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/temp_file.h"

namespace inlet::hudi {

/// A RecordArena keeps records at addresses that never change. The newest are in memory and the
/// oldest on disk, where they are read and changed in place, so the file holds no garbage.
class RecordArena {
 public:
  /// Makes room for a record and returns its address. Resident gives the bytes to fill.
  uint64_t Allocate(size_t size);

  /// Returns the record's bytes, or null if it is on disk.
  const char* Resident(uint64_t address) const {
    if (address < static_cast<uint64_t>(file_.size())) return nullptr;
    return chunks_[address / kChunkBytes].data() + address % kChunkBytes;
  }
  char* Resident(uint64_t address) {
    return const_cast<char*>(std::as_const(*this).Resident(address));
  }

  /// These access a record on disk. Read gives fewer bytes where the file ends.
  Status Read(uint64_t address, size_t size, std::string* bytes) const;
  Status Write(uint64_t address, std::string_view bytes);

  /// Moves the oldest records to disk until about this much is left in memory.
  Status ShrinkTo(int64_t bytes);
  int64_t resident_bytes() const {
    return std::ssize(chunks_) * int64_t{kChunkBytes} - file_.size();
  }

 private:
  static constexpr size_t kChunkBytes = 64 << 10;

  /// Chunks are indexed by address. A larger record has a chunk of its own, and empty ones follow
  /// it.
  std::vector<std::vector<char>> chunks_;
  size_t last_chunk_used_ = kChunkBytes;
  /// A record's offset is its address.
  TempFile file_{"Hudi keys beyond 'inlet.memory.limit'"};
};

}  // namespace inlet::hudi
