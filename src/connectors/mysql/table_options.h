#pragma once

#include "connectors/connector.h"
#include "connectors/mysql/source_spec.h"

namespace inlet::mysql {

OptionList TableOptions();

/// Checks a table's options, and gives the source of that one table.
Result<SourceSpec> ReadTableOptions(const TableContext& context, const ScanRequest& request);

// For messages that name them.
extern const Option<std::string> kServerId;
extern const Option<std::string> kServerTimeZone;
extern const Option<std::string> kChunkKeyColumn;
extern const Option<bool> kAppendOnly;
extern const Option<std::string> kOnPurgedBinlog;
extern const Option<std::string> kOnUnloggedChange;
/// Logs the options that have no effect although they look as if they had.
Status WarnOfIgnoredOptions(const Properties& options);

}  // namespace inlet::mysql
