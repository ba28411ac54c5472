#pragma once

#include <optional>

#include "base/options.h"
#include "runtime/api/lookup.h"

namespace inlet {

/// A lookup cache is what a table's `lookup.cache` options ask for. At most one member is set.
struct LookupCache {
  std::optional<PartialCache> partial;
  std::optional<Duration> full_reload_interval;
};

/// Returns the options of a connector that can be asked for keys.
const OptionList& LookupCacheOptions();
Result<LookupCache> ReadLookupCache(const Properties& options);

}  // namespace inlet
