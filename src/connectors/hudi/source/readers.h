#pragma once

#include <memory>

#include "connectors/hudi/source/scan.h"
#include "runtime/api/source.h"

namespace inlet::hudi::source {

/// A snapshot or an incremental query has one split for each file group.
std::unique_ptr<SplitEnumerator> MakeBoundedEnumerator(std::shared_ptr<const Scan> scan);
std::unique_ptr<SourceReader> MakeBoundedReader(std::shared_ptr<const Scan> scan,
                                                const ReadContext& context);

/// A stream has one split. A key can move between file groups, so only one reader keeps its order.
inline constexpr std::string_view kStreamSplit = "commits";
std::unique_ptr<SplitEnumerator> MakeStreamEnumerator(std::shared_ptr<const Scan> scan);
std::unique_ptr<SourceReader> MakeStreamReader(std::shared_ptr<const Scan> scan,
                                               const ReadContext& context);

}  // namespace inlet::hudi::source
