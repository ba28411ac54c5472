// What a connector gives a lookup join: a table that is asked for keys, or one that is read whole.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "runtime/api/source.h"

namespace inlet {

/// Lookup matches are the rows that a table holds for some keys.
struct LookupMatches {
  /// The rows have the columns of the request, in any order of keys.
  BatchPtr rows;
  /// Each row matches the key at this index. The table decides what is equal, as by a collation.
  std::vector<int32_t> key_of_row;
};

/// A lookup reader asks a table for keys, on one task's thread. After an error it is only
/// destroyed, and the job goes back to its checkpoint.
class LookupReader {
 public:
  virtual ~LookupReader() = default;
  /// Returns the rows that have these keys now. `keys` has a column for each key of the request,
  /// and up to a batch of distinct rows without NULLs.
  virtual Result<LookupMatches> Find(const BatchPtr& keys) = 0;
};

/// A lookup source is a planned lookup. It is immutable, all threads share it, and making it
/// touches no server.
class LookupSource {
 public:
  virtual ~LookupSource() = default;
  /// Makes the reader of one task, and fails if the table cannot be asked.
  virtual Result<std::unique_ptr<LookupReader>> MakeReader() const = 0;
};

/// A partial cache keeps the answers to recent keys in each task.
struct PartialCache {
  std::optional<int64_t> max_rows;
  std::optional<Duration> expire_after_write;
  std::optional<Duration> expire_after_access;
  bool keeps_missing_keys = true;
};

/// A keyed lookup asks the table for the keys of each batch.
struct KeyedLookup {
  std::shared_ptr<const LookupSource> source;
  std::optional<PartialCache> cache;
};

/// A reloaded lookup reads the whole table into memory, and again once that copy is too old.
struct ReloadedLookup {
  /// The source is bounded and gives only inserts. Each load makes a new enumerator.
  std::shared_ptr<const Source> source;
  Duration reload_interval{0};
};

using Lookup = std::variant<KeyedLookup, ReloadedLookup>;

}  // namespace inlet
