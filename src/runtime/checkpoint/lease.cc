#include "runtime/checkpoint/lease.h"

#include <algorithm>

#include "base/crash_point.h"
#include "base/json_codec.h"
#include "base/log.h"
#include "base/sleep.h"
#include "storage/uri.h"

namespace inlet {
namespace {

constexpr int kBeatsPerTimeout = 10;
constexpr std::string_view kReleased = "released";

struct Claim {
  ProcessId holder;
  std::string token;
  int64_t time = 0;
  int64_t timeout_millis = 0;
  std::string submission;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Claim, holder, token, time, timeout_millis,
                                                submission)

NumberedFiles EpochFiles(Storage& storage, const std::string& directory) {
  return {storage, directory, "epoch", "heartbeat"};
}

struct Observation {
  int64_t epoch = 0;
  /// Nothing if the lease is free.
  std::optional<Claim> claim;
  ProcessId::Liveness liveness = ProcessId::Liveness::kDead;
  int64_t last_beat = 0;

  /// What is left of the timeout, if the two hosts' clocks agree.
  Duration TimeLeft() const { return Duration(last_beat + claim->timeout_millis - NowMillis()); }
  bool IsLive() const {
    return claim && (liveness == ProcessId::Liveness::kRunning || TimeLeft() > Duration(0));
  }
};

Result<Observation> Observe(Storage& storage, const NumberedFiles& epochs) {
  Observation seen;
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> highest, epochs.Highest());
  if (!highest) return seen;
  seen.epoch = *highest;
  ARROW_ASSIGN_OR_RAISE(const auto text, storage.Read(epochs.Uri(*highest)));
  ARROW_ASSIGN_OR_RAISE(const auto beat, storage.Read(epochs.NoteUri(*highest)));
  // A claim that cannot be read counts as free: taking over is always safe.
  const Result<Claim> claim = FromJsonText<Claim>(text.value_or(""));
  if (!claim.ok() || claim->token.empty() || beat == kReleased) return seen;
  seen.liveness = claim->holder.Probe();
  if (seen.liveness != ProcessId::Liveness::kDead) seen.claim = *claim;
  seen.last_beat = ParseInteger(beat.value_or("")).value_or(claim->time);
  return seen;
}

Status AlreadyRunning(const std::string& who, const std::string& directory) {
  return Error(
      "this job is already running, as {}, which holds the lease in {}. Two instances would "
      "double the rows; stop that one first. If this is a separate job, give it a name of its own "
      "with SET 'inlet.job.id' = '...'",
      who, directory);
}

// Returns the last epoch once its holder is known to be gone or has stayed silent.
Result<int64_t> WaitOutHolder(Storage& storage, const std::string& directory,
                              const std::string& submission, const std::stop_token& stop) {
  const NumberedFiles epochs = EpochFiles(storage, directory);
  ARROW_ASSIGN_OR_RAISE(const Observation first, Observe(storage, epochs));
  if (!first.claim) return first.epoch;
  if (!submission.empty() && first.claim->submission == submission) return first.epoch;
  const std::string holder = first.claim->holder.ToString();
  const Duration timeout(std::max<int64_t>(first.claim->timeout_millis, 0));
  const Duration beat = timeout / kBeatsPerTimeout;

  // A process that was just killed still shows as running for a moment.
  const bool running = first.liveness == ProcessId::Liveness::kRunning;
  const Duration wait = running ? Duration(300) : std::clamp(first.TimeLeft(), 3 * beat, timeout);
  if (!running && wait > Duration(0)) {
    LogNotice("{} holds this job's lease; waiting up to {} to see whether it is alive", holder,
              FormatDuration(wait));
  }
  const Duration step = std::min(beat, Duration(100));
  for (Duration waited{0}; waited < wait; waited += std::max(step, Duration(1))) {
    if (!SleepFor(step, stop)) return Status::Cancelled("stopped while waiting for the lease");
    ARROW_ASSIGN_OR_RAISE(const Observation now, Observe(storage, epochs));
    if (!now.claim) return now.epoch;
    // A suspended holder's last beat may still have been on its way.
    const bool beats =
        now.last_beat != first.last_beat && now.liveness != ProcessId::Liveness::kSuspended;
    if (now.epoch != first.epoch || beats) {
      return AlreadyRunning(now.claim->holder.ToString(), directory);
    }
  }
  if (running) return AlreadyRunning(holder, directory);
  return first.epoch;
}

// What a process that was killed inside WriteIfAbsent or Replace left. A new one may be a rival's.
Status DeleteOldDrafts(Storage& storage, const std::string& directory, Duration timeout) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> files, storage.List(directory));
  for (const FileInfo& file : files) {
    if (IsHiddenName(BaseName(file.uri)) && file.uri.ends_with(".tmp") &&
        Duration(NowMillis() - file.modified_millis) > timeout) {
      ARROW_RETURN_NOT_OK(storage.Delete(file.uri));
    }
  }
  return Status::OK();
}

}  // namespace

Lease::Lease(Storage& storage, const std::string& directory, std::string claim, Duration timeout,
             int64_t epoch)
    : storage_(storage),
      epochs_(EpochFiles(storage, directory)),
      claim_(std::move(claim)),
      timeout_(timeout),
      epoch_(epoch) {}

Result<std::unique_ptr<Lease>> Lease::Acquire(Storage& storage, const std::string& directory,
                                              Duration timeout, const std::stop_token& stop,
                                              const ProcessId& self,
                                              const std::string& submission) {
  ARROW_ASSIGN_OR_RAISE(const int64_t last_epoch,
                        WaitOutHolder(storage, directory, submission, stop));
  ARROW_ASSIGN_OR_RAISE(std::string claim, ToJsonText(Claim{self, RandomToken(), NowMillis(),
                                                            timeout.count(), submission}));
  std::unique_ptr<Lease> lease(new Lease(storage, directory, claim, timeout, last_epoch));
  ARROW_RETURN_NOT_OK(lease->ClaimNextEpoch());
  CrashPoint("lease.acquired");
  ARROW_RETURN_NOT_OK(DeleteOldDrafts(storage, directory, timeout));
  return lease;
}

Result<std::optional<ProcessId>> Lease::FindHolder(Storage& storage, const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const Observation seen, Observe(storage, EpochFiles(storage, directory)));
  return seen.IsLive() ? std::optional(seen.claim->holder) : std::nullopt;
}

Result<std::optional<std::string>> Lease::FindToken(Storage& storage,
                                                    const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const Observation seen, Observe(storage, EpochFiles(storage, directory)));
  return seen.IsLive() ? std::optional(seen.claim->token) : std::nullopt;
}

Lease::~Lease() {
  heartbeat_ = {};
  Beat(/*released=*/true);
}

void Lease::KeepAlive() {
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    while (SleepFor(timeout_ / kBeatsPerTimeout, stop)) Beat(/*released=*/false);
  });
}

// Verifies first, so that a beat does not bring back the folder of a dropped table. A beat that
// fails only makes this holder look silent.
void Lease::Beat(bool released) {
  const MutexLock lock(io_mutex_);
  if (!VerifyLocked().ok()) return;
  const std::string content = released ? std::string(kReleased) : std::to_string(NowMillis());
  ARROW_UNUSED(storage_.Replace(epochs_.NoteUri(epoch()), content));
}

int64_t Lease::epoch() const {
  const MutexLock lock(mutex_);
  return epoch_;
}

Status Lease::LastVerdict() const {
  const MutexLock lock(mutex_);
  return verdict_;
}

Status Lease::ClaimNextEpoch() {
  const int64_t next = epoch() + 1;
  ARROW_ASSIGN_OR_RAISE(bool created, storage_.WriteIfAbsent(epochs_.Uri(next), claim_));
  if (!created) {
    // The storage may have repeated a call whose reply was lost.
    ARROW_ASSIGN_OR_RAISE(const auto found, storage_.Read(epochs_.Uri(next)));
    created = found == claim_;
  }
  // A claimant that stalled may create a number that was used and deleted in the meantime.
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> highest, epochs_.Highest());
  if (!created || highest != next) {
    return AlreadyRunning("an instance that started just now", epochs_.Uri(next));
  }
  {
    const MutexLock lock(mutex_);
    epoch_ = next;
  }
  return epochs_.DeleteBelow(next);
}

Status Lease::Advance() {
  const MutexLock lock(io_mutex_);
  ARROW_RETURN_NOT_OK(VerifyLocked());
  return ClaimNextEpoch();
}

Status Lease::Verify() {
  const MutexLock lock(io_mutex_);
  return VerifyLocked();
}

// Epochs are deleted lowest first, so reading the next one and then this one misses no successor.
Status Lease::VerifyLocked() {
  ARROW_RETURN_NOT_OK(LastVerdict());
  ARROW_ASSIGN_OR_RAISE(const auto next, storage_.Read(epochs_.Uri(epoch() + 1)));
  ARROW_ASSIGN_OR_RAISE(const auto own, storage_.Read(epochs_.Uri(epoch())));
  const MutexLock lock(mutex_);
  // The next epoch is this holder's own if an Advance took effect but its reply was lost.
  if (own != claim_ || (next && next != claim_)) {
    verdict_ = Error(
        "this instance has lost its lease ({}): another took the job over, or the table was "
        "dropped. It stops, and commits nothing more",
        epochs_.Uri(epoch_));
  } else if (next) {
    ++epoch_;
    return TransientError("the lease's epoch was raised by a call that seemed to fail");
  }
  return verdict_;
}

Status Lease::Erase() {
  heartbeat_ = {};
  ARROW_RETURN_NOT_OK(Verify());
  return epochs_.DeleteBelow(epoch() + 1);
}

}  // namespace inlet
