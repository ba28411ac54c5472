#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "runtime/api/abilities/ability.h"
#include "runtime/api/sink.h"

namespace inlet {

/// A write mark says how far one job's writes to a sink go. A checkpoint and its sink each have
/// one, so a start can tell if either was restored to an older state than the other.
struct WriteMark {
  /// This is the time in the token of the latest attempt that wrote, or 0 if the token has none.
  int64_t time = 0;
  /// These are the sink's own counters, which rise within that attempt.
  std::map<std::string, int64_t> counts;

  bool IsPast(const WriteMark& other) const;
  /// Makes this the later of the two.
  void Raise(const WriteMark& other);
};

/// A sink's content is what it holds from earlier runs.
struct SinkContent {
  /// This says whether a reader would see rows. A sink that cannot tell, such as a topic, has none.
  bool has_rows = false;
  /// These are the jobs whose writes show, by Attempt::job_id.
  std::map<std::string, WriteMark> writers;
  /// This says that every write shows, even after retention, so one that is missing was undone.
  bool shows_all_writes = false;
  /// A sink gives the id of its server if another server could have a sink of the same name.
  std::string server;
};

/// A Sink with this ability can be looked at before a job starts, so that the job refuses to double
/// or skip rows when its checkpoint and the sink disagree.
class SupportsInspection {
 public:
  virtual ~SupportsInspection() = default;
  /// Returns what readers see. Unless it is `thorough`, it may look at only the latest rows.
  virtual Result<SinkContent> Inspect(bool thorough) const = 0;
};

/// A SinkCommitter needs this ability if its sink fills in SinkContent::writers.
class SupportsWriteMarks {
 public:
  virtual ~SupportsWriteMarks() = default;
  /// Returns how far the writes go that Prepare has put into `state`.
  virtual WriteMark MarkOf(const Json& state) const = 0;
};

/// Returns the sink's content, which is empty if it cannot be inspected.
Result<SinkContent> InspectSink(const Sink& sink, bool thorough);

}  // namespace inlet
