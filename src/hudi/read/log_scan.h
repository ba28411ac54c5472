#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hudi/files/log_file.h"

namespace inlet::hudi {

/// The data and delete blocks that count in a slice's logs, found by their headers alone.
class LogScan {
 public:
  struct Block {
    size_t file = 0;
    LogBlock frame;
  };

  /// A torn block is what a failed write leaves, and is skipped. It is an error if it is of an
  /// instant that counts and was not written again. `counts` may be null.
  static Result<LogScan> Open(Storage& storage, std::vector<std::string> uris,
                              const std::function<bool(std::string_view)>& counts);

  /// In their order.
  const std::vector<Block>& blocks() const { return blocks_; }
  const std::string& uri(const Block& block) const { return uris_[block.file]; }
  /// Valid until the next call.
  Result<const LogFileReader*> ReaderOf(const Block& block);

 private:
  LogScan(Storage& storage, std::vector<std::string> uris)
      : storage_(&storage), uris_(std::move(uris)) {}

  Status AddFile(size_t file, const std::function<bool(std::string_view)>& counts);
  Status CheckTornBlocks() const;

  Storage* storage_;
  std::vector<std::string> uris_;
  std::vector<Block> blocks_;
  /// Of their frames, only the offset and the instant are known.
  std::vector<Block> torn_;
  /// By file. Only a few stay open, as a slice may have thousands.
  std::map<size_t, std::unique_ptr<LogFileReader>> open_;
};

}  // namespace inlet::hudi
