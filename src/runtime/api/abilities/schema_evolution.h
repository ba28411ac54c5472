#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/api/abilities/ability.h"
#include "runtime/api/source.h"
#include "types/type.h"

namespace inlet {

/// Added columns are those that a table has on its server beyond the declared ones. The key is the
/// table's qualified name in the script.
using AddedColumns = std::map<std::string, Fields>;

/// A Source with this ability follows the columns that are added to its tables. Its reader stops at
/// the change, the job commits, and the statement is planned again with the new columns.
class SupportsSchemaEvolution {
 public:
  virtual ~SupportsSchemaEvolution() = default;
  /// Returns the columns that had been added when the source reached these positions.
  virtual Result<AddedColumns> FindAddedColumns(const std::vector<Split>& splits) const = 0;
};

/// A source stop says that a reader has come to something that it cannot read past, such as a
/// change of schema. The job first commits the earlier rows, so a script that is edited to suit the
/// later ones never meets them.
struct SourceStop {
  Status reason;
  /// If this is set, the job goes on from that checkpoint with a new plan and new readers.
  /// Otherwise it fails with the reason.
  bool reopens = false;
};

/// A SourceReader with this ability can stop the job at an exact position.
class SupportsStopping {
 public:
  virtual ~SupportsStopping() = default;
  /// Returns the stop, once Read has returned every row before it. Read then gives no more rows.
  virtual std::optional<SourceStop> stop() const = 0;
};

/// Returns the reader's stop, or nothing if it has none or is null.
inline std::optional<SourceStop> StopOf(const SourceReader* reader) {
  const auto* stopping = FindAbility<SupportsStopping>(reader);
  return stopping != nullptr ? stopping->stop() : std::nullopt;
}

}  // namespace inlet
