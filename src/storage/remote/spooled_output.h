#pragma once

#include <arrow/io/type_fwd.h>

#include <functional>
#include <memory>

#include "storage/remote/http.h"

namespace inlet {

using Uploader = std::function<Status(const Payload&)>;

/// Returns a file that is buffered on the local disk, under TMPDIR, and uploaded whole by Close. So
/// it takes little memory and no connection while it is open, and never needs an append. All such
/// files share one descriptor, and a killed process leaves nothing behind.
std::shared_ptr<arrow::io::OutputStream> MakeSpooledOutput(Uploader upload);

}  // namespace inlet
