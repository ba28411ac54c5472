// What a new definition of a table means for the script that reads it.
#pragma once

#include <vector>

#include "connectors/mysql/source_spec.h"
#include "mysql/schema/statement.h"
#include "runtime/api/abilities/schema_evolution.h"

namespace inlet::mysql {

/// Fails, with the fix, if a column that the capture uses is gone or has a type that does not fit.
/// A column that is only in `added` may be dropped.
Status CheckStillReadable(const Capture& capture, const std::vector<Column>& added,
                          const Definition& before, const Definition& after);

/// Returns whether a column that the capture uses gives its name to another, which has other
/// values.
bool ReplacesValues(const Capture& capture, const std::vector<ColumnChange>& changes,
                    const Definition& after);

/// If the capture takes added columns, appends the new ones to `added`.
void NoteAddedColumns(const Capture& capture, const Definition& before, const Definition& after,
                      const std::vector<ColumnChange>& changes, std::vector<Column>& added);

}  // namespace inlet::mysql
