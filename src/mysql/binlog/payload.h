#pragma once

#include <arrow/util/compression.h>

#include <memory>
#include <optional>
#include <string>

#include "mysql/binlog/event.h"

namespace inlet::mysql {

/// A Payload is the events of a compressed transaction, unpacked a little at a time.
class Payload {
 public:
  /// The event's bytes must outlive it.
  Status Open(const Event& event);
  /// Valid until the next call. Nothing at the end, and before Open.
  Result<std::optional<Event>> Next();

 private:
  /// Returns false if the payload ends before `unpacked_` has that many unread bytes.
  Result<bool> Unpack(size_t wanted);

  std::shared_ptr<arrow::util::Decompressor> zstd_;
  bool is_open_ = false;
  bool is_compressed_ = false;
  std::string_view packed_;
  std::string unpacked_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace inlet::mysql
