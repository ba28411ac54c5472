#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "operators/bounded_query.h"

namespace inlet {

/// The scans of one table in one run share this.
struct InputProgress {
  /// The splits that the first scan of all partitions found.
  std::optional<std::vector<Split>> splits;
  /// Where the scans that have ended left each split, by its id.
  std::map<std::string, SplitProgress> reached;
};

/// What the cursors of one run share. It outlives them.
struct CursorContext {
  ReadContext read;
  /// How long a cursor may wait for its source.
  Duration timeout{0};
  /// Bad records and fields that were skipped and the job has not been told of.
  DecodedBatch skipped;
  int64_t rows_read = 0;
  std::string last_error;
  std::map<QueryInput, InputProgress> inputs;
};

/// A running part of a bounded query. It works in short steps, so that the job can be stopped
/// between any two. One thread.
class Cursor {
 public:
  virtual ~Cursor() = default;
  /// Some rows, or null if this step gave none. Not called once done.
  virtual Result<BatchPtr> Next() = 0;
  virtual bool done() const = 0;
  /// Returns the record that gave a row of the last step, if that is known.
  virtual Result<std::optional<RejectedRecord>> Trace(int64_t /*row*/) { return std::nullopt; }
};

}  // namespace inlet
