#pragma once

#include <arrow/io/interfaces.h>

#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet {

/// A BufferedOutput writes a file, gathering small writes and holding little memory. After a
/// failure every call fails, so that a file with a hole is never reported as written. One that is
/// destroyed before Close is left incomplete or absent.
class BufferedOutput : public arrow::io::OutputStream {
 public:
  using OutputStream::Write;

  Status Write(const void* data, int64_t size) final;
  Status Close() final;
  Status Abort() final;
  Result<int64_t> Tell() const final { return position_; }
  bool closed() const final { return closed_; }

 protected:
  virtual Status Append(std::string_view bytes) = 0;
  /// Appends the last bytes, and makes the file durable.
  virtual Status Finish(std::string_view bytes) = 0;

 private:
  std::string buffer_;
  int64_t position_ = 0;
  bool closed_ = false;
  Status status_;
};

}  // namespace inlet
