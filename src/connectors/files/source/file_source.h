#pragma once

#include <memory>
#include <vector>

#include "connectors/files/file_table.h"

namespace inlet::files {

/// Returns the `file.*` keys of METADATA columns.
std::vector<MetadataKey> FileMetadataKeys();

Result<std::shared_ptr<const Source>> MakeFileSource(FileTable table, const TableContext& context,
                                                     const ScanRequest& request);
/// Plans a lookup that loads the whole table, or its latest partition.
Result<Lookup> MakeFileLookup(FileTable table, const TableContext& context,
                              const ScanRequest& request);

}  // namespace inlet::files
