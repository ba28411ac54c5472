// An ALTER TABLE can rewrite values, and logs no row for that.
#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/source_spec.h"
#include "mysql/schema/statement.h"

namespace inlet::mysql {

/// Traces are SQL conditions that find the values an ALTER TABLE may have rewritten: every
/// rewritten row meets at least one. If no row of the table meets any, then none was rewritten, or
/// each has changed again since, which the binlog shows.
using Traces = std::vector<std::string>;

/// Returns the traces for the columns that the capture reads and whose type changed.
Traces TracesOfConversions(const Capture& capture, const Definition& before,
                           const Definition& after, const Statement& statement);

/// Returns the traces for the columns that the statement fills: new ones with a value, and
/// generated ones. `added` are the capture's added columns, which may hold the values of an earlier
/// column of the same name.
Traces TracesOfFilling(const Capture& capture, const std::vector<Column>& added,
                       const Definition& before, const Statement& statement);

}  // namespace inlet::mysql
