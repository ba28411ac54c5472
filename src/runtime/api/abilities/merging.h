#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/api/abilities/ability.h"
#include "runtime/api/source.h"

namespace inlet {

/// A Source with this ability can read several tables of a script as one source, as the tables of
/// one MySQL server share a binlog connection. SplitBatch::table says whose rows a batch holds.
class SupportsMerging {
 public:
  virtual ~SupportsMerging() = default;

  /// Returns a text that is equal for the sources that can be merged, and for no others.
  virtual std::string merge_key() const = 0;
  /// Returns one source for `tables`, which all have this one's merge key. SplitBatch::table is an
  /// index into them. `is_extra` says that another reader of the same tables runs beside this one,
  /// and keeps any name that must be unique on the server, such as a replica's id.
  virtual Result<std::shared_ptr<const Source>> Merge(
      const std::vector<std::shared_ptr<const Source>>& tables, bool is_extra) const = 0;
  /// Returns the splits of this merged source, given the splits of each of its tables. These all
  /// have the same SourceSurvey::SharingKey.
  virtual Result<std::vector<Split>> MergePositions(
      const std::vector<std::vector<Split>>& tables) const = 0;
  /// Returns the part of this merged source's position that concerns some of its tables.
  virtual Json SelectTables(const Json& position, const std::vector<size_t>& tables) const = 0;
};

}  // namespace inlet
