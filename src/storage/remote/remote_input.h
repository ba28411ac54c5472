#pragma once

#include <functional>
#include <memory>
#include <string>

#include "storage/storage.h"

namespace inlet {

/// A RangeReader returns `size` bytes of a file from `offset`, or fewer at its end. It is
/// thread-safe.
using RangeReader = std::function<Result<std::string>(int64_t offset, int64_t size)>;

/// Opens a file on a server. One of up to 64 KB comes in a single request, so it is whole even if
/// it is being replaced.
Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenRemoteInput(Storage& storage,
                                                                     const std::string& uri,
                                                                     RangeReader read);

}  // namespace inlet
