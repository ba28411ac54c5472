#pragma once

#include <memory>

#include "connectors/files/file_table.h"

namespace inlet::files {

Result<std::shared_ptr<const Sink>> MakeFileSink(FileTable table, const TableContext& context,
                                                 const WriteRequest& request);

}  // namespace inlet::files
