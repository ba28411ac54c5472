#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hudi/timeline/commit_metadata.h"
#include "hudi/timeline/instant.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

/// A Timeline is a plain value that holds the active timeline at one moment: each action in its
/// highest state.
class Timeline {
 public:
  /// Reads either layout. A last replacecommit whose file is torn counts as inflight.
  static Result<Timeline> Load(const Table& table);

  /// Returns the instants by time. A savepoint follows the commit whose time it shares.
  const std::vector<Instant>& instants() const { return instants_; }
  /// Returns the commits, deltacommits and replacecommits, by Instant::order_time.
  std::vector<Instant> CompletedWrites() const;
  std::vector<Instant> Pending(Action action) const;
  /// Returns the instant of that time, never a savepoint, or null.
  const Instant* Find(std::string_view time) const;
  /// Returns the greatest time of any action, completion times included; "" if there is none.
  std::string LatestTime() const;

  /// Returns whether files and log blocks of this time are data: it is a completed write, or
  /// archived.
  bool IsCommitted(std::string_view time) const;
  /// Returns whether the time is older than the completed writes here, and not pending.
  bool IsArchived(std::string_view time) const;

  /// Returns the timeline as it was at `time`: writes whose order_time is later count as inflight.
  Timeline AsOf(std::string_view time) const;

  /// These change only this object. Put keeps the higher of two states.
  void Put(Instant instant);
  void Remove(std::string_view time);

  bool operator==(const Timeline&) const = default;

 private:
  /// Returns the time of the oldest completed write after which the archiver has left no hole.
  std::string_view Start() const;

  std::vector<Instant> instants_;
  /// Only AsOf sets these.
  std::string as_of_;
  std::string start_;
};

/// Returns an Instant for every state's file, as they were at one moment, in no order.
Result<std::vector<Instant>> ListInstantFiles(const Table& table);

/// Reads the file of this very state. Returns nothing if it is missing, as when it was archived.
Result<std::optional<std::string>> ReadInstantFile(const Table& table, const Instant& instant);

/// Returns what a completed write did. If its file is empty or torn, the stats are rebuilt from a
/// listing and `is_rebuilt` is set; they may then name logs that hold no block of this instant. If
/// it was archived meanwhile the error is transient: load the timeline again.
Result<CommitMetadata> ReadCommit(const Table& table, const Instant& instant);

/// Returns the Avro schema of the newest completed write that has one, else the one that the table
/// was created with, else "". Some writers include the meta columns.
Result<std::string> ReadTableSchema(const Table& table, const Timeline& timeline);

}  // namespace inlet::hudi
