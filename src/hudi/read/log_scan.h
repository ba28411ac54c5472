#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hudi/files/log_file.h"

namespace inlet::hudi {

/// A LogScan finds the valid data and delete blocks in a slice's logs, by their headers alone.
class LogScan {
 public:
  struct Block {
    size_t file = 0;
    LogBlock frame;
  };

  /// Scans the logs. A torn block is what a failed write leaves, and is skipped. It is an error if
  /// its instant is valid and it was not written again. `is_valid_instant` may be null.
  static Result<LogScan> Open(Storage& storage, std::vector<std::string> uris,
                              const std::function<bool(std::string_view)>& is_valid_instant);

  /// Returns the blocks in reading order.
  const std::vector<Block>& blocks() const { return blocks_; }
  const std::string& uri(const Block& block) const { return uris_[block.file]; }
  /// Returns the reader of a block's file, which is valid until the next call.
  Result<const LogFileReader*> ReaderOf(const Block& block);

 private:
  LogScan(Storage& storage, std::vector<std::string> uris)
      : storage_(&storage), uris_(std::move(uris)) {}

  Status AddFile(size_t file, const std::function<bool(std::string_view)>& is_valid_instant);
  Status CheckTornBlocks() const;

  Storage* storage_;
  std::vector<std::string> uris_;
  std::vector<Block> blocks_;
  /// Only the offset and the instant of a torn block are known.
  std::vector<Block> torn_;
  /// Readers are keyed by file. Only a few stay open, as a slice may have thousands.
  std::map<size_t, std::unique_ptr<LogFileReader>> open_;
};

}  // namespace inlet::hudi
