// How the saved positions of MySQL tables are taken apart and put together when a script changes.
#pragma once

#include <memory>
#include <vector>

#include "connectors/mysql/source_spec.h"
#include "runtime/api/abilities/survey.h"

namespace inlet::mysql {

/// Asks the server who it is and which tables the spec's one capture matches, each of which is a
/// stream. The positions that the survey gives are of that capture alone.
Result<std::unique_ptr<SourceSurvey>> SurveyTables(std::shared_ptr<const SourceSpec> spec);

/// Returns one position for the spec's captures, given one for each. These are all at the same
/// point in the binlog.
Result<std::vector<Split>> MergeCapturePositions(const SourceSpec& spec,
                                                 const std::vector<std::vector<Split>>& captures);

/// Returns what a position of all the spec's captures says of some of them.
Json SelectCaptures(const SourceSpec& spec, const Json& position,
                    const std::vector<size_t>& captures);

}  // namespace inlet::mysql
