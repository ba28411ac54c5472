#include "runtime/running_job.h"

#include <algorithm>

#include "base/exceptions.h"
#include "base/log.h"
#include "base/sleep.h"
#include "runtime/coordinator/coordinator.h"
#include "runtime/job_delegate.h"
#include "runtime/progress/forget.h"
#include "runtime/status/status_file.h"

namespace inlet {

Result<std::unique_ptr<Lease>> AcquireLease(const JobSpec& spec, const std::stop_token& stop) {
  ARROW_ASSIGN_OR_RAISE(
      auto lease, Lease::Acquire(*spec.host.storage, spec.Directory(), spec.options.lease_timeout,
                                 stop, ProcessId::Self(), spec.host.submission));
  lease->KeepAlive();
  return lease;
}

RunningJob::RunningJob(JobSpec spec, std::unique_ptr<Lease> lease)
    : spec_(std::move(spec)), lease_(std::move(lease)), monitor_(spec_) {}

RunningJob::~RunningJob() {
  RequestStop();
  if (result_.valid()) result_.wait();
}

Result<std::unique_ptr<RunningJob>> RunningJob::Start(JobSpec spec, std::unique_ptr<Lease> lease,
                                                      const std::stop_token& stop) {
  if (!spec.is_query() && !lease) {
    ARROW_ASSIGN_OR_RAISE(lease, AcquireLease(spec, stop));
  }
  std::unique_ptr<RunningJob> job(new RunningJob(std::move(spec), std::move(lease)));
  const auto open = [&] { return Coordinator::Open(job->spec_, job->lease_.get(), job->monitor_); };
  Result<std::unique_ptr<Coordinator>> opened = open();
  // An instance that has lost the lease can save one more checkpoint, but not two.
  if (opened.status().IsAlreadyExists()) opened = open();
  RecordFailedStart(job->spec_, opened.status());
  ARROW_ASSIGN_OR_RAISE(auto coordinator, std::move(opened));
  // Later attempts resume what this one has saved.
  job->spec_.flags = {.catch_up = job->spec_.flags.catch_up, .drain = job->spec_.flags.drain};
  job->spec_.has_started = true;
  job->result_ =
      std::async(std::launch::async, &RunningJob::Run, job.get(), std::move(coordinator));
  return job;
}

Status RunningJob::Wait() {
  was_awaited_ = true;
  return result_.get();
}

bool RunningJob::WaitFor(Duration timeout) const {
  return result_.wait_for(timeout) == std::future_status::ready;
}

Result<JobState> RunningJob::RunAttempt(std::unique_ptr<Coordinator> coordinator) {
  if (!coordinator) return JobState::kFinished;
  Result<JobState> outcome = CatchExceptions([&] { return coordinator->Run(stop_.get_token()); });
  while (outcome.ok() && *outcome == JobState::kRestarting) {
    coordinator.reset();
    outcome = CatchExceptions([&]() -> Result<JobState> {
      ARROW_ASSIGN_OR_RAISE(coordinator, OpenNextAttempt());
      return coordinator ? coordinator->Run(stop_.get_token()) : JobState::kFinished;
    });
  }
  return outcome;
}

Result<std::unique_ptr<Coordinator>> RunningJob::OpenNextAttempt() {
  ARROW_RETURN_NOT_OK(lease_->Advance());
  return Coordinator::Open(spec_, lease_.get(), monitor_);
}

Status RunningJob::Run(std::unique_ptr<Coordinator> coordinator) {
  if (!coordinator) {
    LogNotice("skipping the INSERT into {}: it finished in an earlier run of this script",
              spec_.plan.sinks.front().table);
  }
  if (coordinator && spec_.host.delegate) {
    coordinator.reset();
    return End(CatchExceptions([&] { return Delegate(); }));
  }
  // A query cannot take back the rows that it has shown.
  RestartPolicy restarts = spec_.is_query() ? RestartPolicy() : spec_.options.restart;
  Result<JobState> outcome = RunAttempt(std::move(coordinator));
  while (IsTransient(outcome.status()) && !stop_.stop_requested()) {
    const std::optional<Duration> delay = restarts.OnFailure(NowMillis());
    if (!delay) break;
    const std::string problem = fmt::format("{}; trying again from the last checkpoint in {}",
                                            outcome.status().message(), FormatDuration(*delay));
    LogWarning("job {}: {}", spec_.name, problem);
    monitor_.Update([&](JobStatus& status) {
      status.state = JobState::kRestarting;
      status.problem = problem;
      ++status.restarts;
    });
    monitor_.Persist(/*now=*/true);
    if (!SleepFor(*delay, stop_.get_token())) break;
    outcome = CatchExceptions([&]() -> Result<JobState> {
      ARROW_ASSIGN_OR_RAISE(auto next, OpenNextAttempt());
      return RunAttempt(std::move(next));
    });
  }
  return End(outcome);
}

Result<JobState> RunningJob::Delegate() {
  ARROW_RETURN_NOT_OK(spec_.host.delegate->Prepare(spec_, monitor_));
  lease_.reset();
  return spec_.host.delegate->Run(spec_, monitor_, stop_.get_token());
}

Status RunningJob::End(Result<JobState> outcome) {
  // A successor deletes this instance's hidden files, which may be the first that it learns of it.
  if (lease_ && !outcome.ok() && !IsTransient(outcome.status())) ARROW_UNUSED(lease_->Verify());
  if (!lease_ || outcome.ok() || lease_->LastVerdict().ok()) {
    monitor_.OnEnd(outcome.ValueOr(JobState::kFailed), outcome.status().message());
  } else {
    // The status file is the successor's now.
    outcome = lease_->LastVerdict();
    monitor_.Update([](JobStatus& status) { status.state = JobState::kFailed; });
  }
  lease_.reset();
  if (spec_.script.is_absent && outcome.ok() && *outcome == JobState::kFinished)
    return RetireJob(spec_);
  return spec_.is_query() ? outcome.status() : WithContext(outcome.status(), "job " + spec_.name);
}

}  // namespace inlet
