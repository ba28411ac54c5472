#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/status.h"

namespace inlet::simulation {

/// Counts says how often each kind of event happened, by name.
using Counts = std::map<std::string, int64_t>;

/// Runs one job through failed calls, lost replies, kills, power losses and stalled instances that
/// wake, all drawn from the seed. An error says how the promise of exactly once was broken.
/// Without `disk_syncs` the disk only pretends to sync.
Result<Counts> Simulate(uint64_t seed, bool disk_syncs = true);

}  // namespace inlet::simulation
