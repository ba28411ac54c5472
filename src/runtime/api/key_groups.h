#pragma once

#include <cstdint>
#include <vector>

#include "runtime/api/router.h"

namespace inlet {

/// Keys are divided among this many key groups, and the groups among the tasks. A key's group never
/// changes, so state that is stored by group can be read at any parallelism.
inline constexpr int kKeyGroups = 1024;

/// Returns the group of a key from its hash (see types/key_hash.h). It takes the lowest bits, and
/// hash tables take the highest, so that the keys of one task still spread over its table.
constexpr int KeyGroupOf(uint64_t hash) { return static_cast<int>(hash % kKeyGroups); }

/// Returns the task that owns a key group. Each task owns a contiguous range, as in Flink.
constexpr int TaskOfKeyGroup(int key_group, int task_count) {
  return key_group * task_count / kKeyGroups;
}

/// Returns the first key group of a task, or kKeyGroups for `task_count`.
constexpr int FirstKeyGroupOf(int task, int task_count) {
  return (task * kKeyGroups + task_count - 1) / task_count;
}

/// Returns routers that send each row to the owner of its key, and keep the order of the rows.
RouterFactory RouteByKey(std::vector<int> columns);

}  // namespace inlet
