// This reads the archived timeline of layout 2: Parquet files that a manifest names.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

/// `content` is what the instant's completed file held.
using HistoryVisitor = std::function<Status(const Instant& instant, std::string_view content)>;

/// Visits the archived instants that completed at `from` or later, in no order.
Status VisitHistoryFiles(const Table& table, const std::string& from, const HistoryVisitor& visit);

}  // namespace inlet::hudi
