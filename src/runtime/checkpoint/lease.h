#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "base/mutex.h"
#include "base/units.h"
#include "runtime/api/attempt.h"
#include "runtime/process.h"
#include "storage/numbered_files.h"

namespace inlet {

/// A lease is the right to run one job. Whoever created the highest `epoch-<n>` file holds it.
/// Clocks and heartbeats only decide when a successor may try; safety rests on create-if-absent. It
/// is thread-safe, and the storage must outlive it.
class Lease {
 public:
  /// Takes the lease at once if it is free or its holder is dead, and after the holder's timeout
  /// if that is silent. A live holder is an error that names it, unless it has the same
  /// `submission`: a cluster starts a coordinator only once it has given up the one before.
  static Result<std::unique_ptr<Lease>> Acquire(Storage& storage, const std::string& directory,
                                                Duration timeout, const std::stop_token& stop = {},
                                                const ProcessId& self = ProcessId::Self(),
                                                const std::string& submission = {});
  /// Returns who holds the lease, as far as can be told without waiting.
  static Result<std::optional<ProcessId>> FindHolder(Storage& storage,
                                                     const std::string& directory);
  /// Returns the live holder's token, which no other holder ever has and which outlasts Advance.
  static Result<std::optional<std::string>> FindToken(Storage& storage,
                                                      const std::string& directory);
  /// Lets a successor in without a wait.
  ~Lease();

  /// Starts the heartbeat, on a thread of its own.
  void KeepAlive();

  int64_t epoch() const;
  /// Raises the epoch for a new attempt by the same holder.
  Status Advance();
  /// Returns an error if a successor has taken over, or the job's folder is gone.
  Status Verify();
  /// Returns what Verify last found, without asking the storage.
  Status LastVerdict() const;
  /// Deletes the lease's files, for a job that will not be resumed.
  Status Erase();

 private:
  Lease(Storage& storage, const std::string& directory, std::string claim, Duration timeout,
        int64_t epoch);
  Status ClaimNextEpoch();
  Status VerifyLocked() REQUIRES(io_mutex_);
  void Beat(bool released);

  Storage& storage_;
  const NumberedFiles epochs_;
  /// The content of this holder's epoch files, unlike any other's.
  const std::string claim_;
  const Duration timeout_;

  /// Held across storage calls, so that the heartbeat never sees an epoch half raised.
  Mutex io_mutex_;
  mutable Mutex mutex_;
  int64_t epoch_ GUARDED_BY(mutex_);
  Status verdict_ GUARDED_BY(mutex_);
  std::jthread heartbeat_;
};

}  // namespace inlet
