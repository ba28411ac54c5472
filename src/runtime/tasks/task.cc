#include "runtime/tasks/task.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <utility>

#include "base/exceptions.h"
#include "runtime/api/abilities/spilling.h"
#include "runtime/bad_rows.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The longest that an idle task leaves its mailbox unread.
constexpr Duration kIdleWait = 100ms;
/// A barrier waits behind the batches in an inbox, so even small ones are limited.
constexpr int64_t kMostWaitingBatches = 8;

int LocalTaskCount(const JobSpec& spec) {
  return spec.submission.empty() ? spec.options.parallelism : 1;
}

/// Under a rate limit, a batch holds about a tenth of a second's rows.
int64_t BatchRows(const JobSpec& spec) {
  int64_t rows = spec.options.batch_rows;
  for (const SinkPlan& sink : spec.plan.sinks) {
    const int64_t limit = sink.sink->traits().rows_per_second;
    if (limit > 0) rows = std::clamp<int64_t>(limit / spec.options.parallelism / 10, 1, rows);
  }
  return rows;
}

TaskCounters NoCounts(const JobPlan& plan) {
  return {std::vector<int64_t>(plan.sources.size()), std::vector<int64_t>(plan.sinks.size())};
}

}  // namespace

void RunTask(const JobSpec& spec, const Attempt& attempt, int index, TaskLinks& links) {
  const Status status = CatchExceptions([&] { return Task(spec, attempt, index, links).Run(); });
  if (!status.ok()) links.SendToCoordinator(TaskFailure{status});
}

int64_t InboxLimit(const JobSpec& spec) {
  return CapacityOf(spec.memory.get()) / 8 / LocalTaskCount(spec);
}

int64_t InboxWeight(const JobSpec& spec, const ExchangedRows& rows) {
  return std::max(arrow::util::TotalBufferSize(*rows.batch),
                  InboxLimit(spec) / kMostWaitingBatches);
}

Clock::time_point NextReportTime(Clock::time_point start) {
  const auto now = Clock::now();
  return now + std::clamp<Clock::duration>(20 * (now - start), kReportInterval, 5s);
}

ReadContext MakeReadContext(const JobSpec& spec, int task_index) {
  return {.task_index = task_index,
          .task_count = spec.options.parallelism,
          .local_task_count = LocalTaskCount(spec),
          .source_count = static_cast<int>(spec.plan.sources.size()),
          .catch_up = spec.catch_up,
          .batch_rows = BatchRows(spec),
          .memory = spec.memory.get(),
          .keeps_records = spec.has_dead_letters};
}

Task::Task(const JobSpec& spec, const Attempt& attempt, int index, TaskLinks& links)
    : spec_(spec),
      attempt_(attempt),
      index_(index),
      links_(links),
      counters_(NoCounts(spec.plan)),
      peers_(spec.options.parallelism > 1 && spec.LinksTasks() ? spec.options.parallelism - 1 : 0),
      notes_(index, links) {
  ReadContext context = MakeReadContext(spec, index);
  for (const SourcePlan& source : spec.plan.sources) {
    context.has_workers = spec.HasWorkers(source);
    sources_.emplace_back(source, context, spec.has_dead_letters,
                          WatermarkLimit{spec.options.watermark_max_ahead, spec.zone});
  }
}

Status Task::OpenOutputs() {
  const int tasks = spec_.options.parallelism;
  WriteContext context{attempt_, index_, tasks, spec_.memory.get()};
  for (const SinkPlan& sink : spec_.plan.sinks) {
    context.attempt.job_id = spec_.IdForSink(outputs_.size());
    ARROW_ASSIGN_OR_RAISE(auto writer, sink.sink->MakeWriter(context));
    auto* tags = FindAbility<SupportsRowTags>(writer);
    if (tags != nullptr && spec_.reloading_sinks.contains(outputs_.size())) tags->ExpectSweep();
    const RouterFactory make_router = sink.sink->router_factory();
    outputs_.push_back(
        {.writer = std::move(writer),
         .router = tasks > 1 && make_router ? make_router(tasks) : nullptr,
         .rows_per_second = static_cast<double>(sink.sink->traits().rows_per_second) / tasks});
  }
  return Status::OK();
}

Status Task::Run() {
  ARROW_RETURN_NOT_OK(OpenOutputs());
  while (!halted_) {
    const bool has_input = HasInput();
    const Duration wait = has_input ? ReadingPause() : kReportInterval;
    const bool may_read = wait == 0ms;
    if (const std::optional<TaskMessage> message = links_.Receive(wait)) {
      ARROW_RETURN_NOT_OK(Dispatch(*message));
    } else if (may_read) {
      ARROW_RETURN_NOT_OK(ReadOnce());
    }
    if (spec_.memory && spec_.memory->is_short()) ARROW_RETURN_NOT_OK(SpillExcess());
    const bool just_drained =
        has_input && !HasInput() && std::ranges::any_of(sources_, &TaskSource::has_splits);
    // Reports must not pile up while the coordinator is busy with a slow commit.
    const bool due = Clock::now() >= next_report_ && !links_.coordinator_is_busy();
    if (!in_barrier_ && (just_drained || due)) Report();
  }
  return Status::OK();
}

Status Task::SpillExcess() {
  for (const Output& output : outputs_) {
    auto* spilling = FindAbility<SupportsSpilling>(output.writer);
    if (spilling != nullptr) ARROW_RETURN_NOT_OK(spilling->SpillExcess());
  }
  return Status::OK();
}

Status Task::Dispatch(const TaskMessage& message) {
  return std::visit([this](const auto& held) { return Handle(held); }, message);
}

Status Task::Handle(const AssignSplits& message) {
  ARROW_RETURN_NOT_OK(sources_[message.source].Assign(message.splits));
  Report();
  return Status::OK();
}

Status Task::Handle(const TakeBarrier& message) {
  in_barrier_ = true;
  reading_ended_ = message.last;
  barrier_ = message;
  return AdvanceBarrier();
}

Status Task::Handle(const Halt&) {
  halted_ = true;
  return Status::OK();
}

Status Task::Handle(const ExchangedRows& message) {
  empty_reads_ = 0;
  if (message.barriers == barriers_passed_) return Write(message.sink, message.batch, message.tag);
  early_messages_.emplace_back(message);
  return Status::OK();
}

Status Task::Handle(const ExchangeMark&) {
  ++peer_marks_;
  return AdvanceBarrier();
}

Status Task::Handle(const ExchangedNote& message) {
  empty_reads_ = 0;
  if (message.barriers == barriers_passed_) return sources_[message.source].OnEvent(message);
  early_messages_.emplace_back(message);
  return Status::OK();
}

// Rows that came early count as arrived, since all that follows from the receipt waits behind them.
Status Task::Handle(const ReceiptRequest& message) {
  links_.SendToPeer(message.sender, Receipt{}, /*weight=*/0);
  return Status::OK();
}

Status Task::Handle(const Receipt&) {
  notes_.OnReceipt();
  return AdvanceBarrier();
}

bool Task::HasInput() const {
  return !in_barrier_ && !reading_ended_ && !satisfied_ &&
         !std::ranges::all_of(sources_, &TaskSource::drained);
}

Duration Task::ReadingPause() const {
  const auto paid_until = std::ranges::max_element(outputs_, {}, &Output::paid_until)->paid_until;
  if (const auto now = Clock::now(); paid_until > now) {
    return std::min(std::chrono::ceil<Duration>(paid_until - now), kReportInterval);
  }
  return peers_ > 0 && links_.peer_load() >= InboxLimit(spec_) ? 1ms : 0ms;
}

// Sources take turns. The wait grows only while all are empty, so that a quiet source delays
// neither a busy one nor the rows that peers send.
Status Task::ReadOnce() {
  do {
    next_source_ = (next_source_ + 1) % sources_.size();
  } while (sources_[next_source_].drained());
  TaskSource& source = sources_[next_source_];
  const auto empty_rounds = static_cast<int64_t>(empty_reads_ / sources_.size());
  const Duration timeout = std::min(empty_rounds * 2ms, kIdleWait / std::ssize(sources_));
  std::optional<SplitBatch> batch;
  do {
    ARROW_ASSIGN_OR_RAISE(batch, source.Read(timeout));
    empty_reads_ = batch ? 0 : empty_reads_ + 1;
    if (batch) ARROW_RETURN_NOT_OK(Emit(source, batch->table, batch->decoded));
  } while (batch && batch->continues);
  for (ExchangedNote& message : source.TakeEvents()) {
    message.source = next_source_;
    message.barriers = barriers_passed_;
    notes_.Send(std::move(message));
  }
  return Status::OK();
}

Status Task::Emit(TaskSource& source, size_t table, DecodedBatch& batch) {
  const ArrayPtr kind_column = batch.rows->GetColumnByName(std::string(kRowKindColumn));
  const RowKind* kinds = kind_column ? kind_column->data()->GetValues<RowKind>(1) : nullptr;
  const auto run_branches = [&](const BatchPtr& rows, int64_t first_row) {
    const RowKind* their_kinds = kinds != nullptr ? kinds + first_row : nullptr;
    for (const Branch& branch : source.plan().branches) {
      if (branch.table != table) continue;
      ARROW_RETURN_NOT_OK(
          RunBranch(branch, rows, their_kinds, [&](int64_t row, const Status& error) {
            return source.Reject(batch, first_row + row, error);
          }));
    }
    return Status::OK();
  };
  ARROW_RETURN_NOT_OK(IsolateBadRows(
      batch.rows,
      {.compute = [&](const BatchPtr& rows) { return source.Prepare(rows); },
       .accept = run_branches,
       .reject = [&](int64_t row, const Status& error) { return source.Reject(batch, row, error); },
       .kinds = kinds}));
  counters_.rows_read[&source - sources_.data()] += batch.rows->num_rows();
  counters_.skipped_records += std::ssize(batch.rejected);
  counters_.nulled_fields += batch.nulled_fields;
  if (!spec_.has_dead_letters || batch.rejected.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const BatchPtr letters, ToDeadLetters(batch.rejected));
  return Deliver(outputs_.size() - 1, letters);
}

Status Task::RunBranch(const Branch& branch, const BatchPtr& rows, const RowKind* kinds,
                       const std::function<Status(int64_t, const Status&)>& reject) {
  const size_t sink = branch.sink_index;
  const auto compute = [&](const BatchPtr& some) -> Result<BatchPtr> {
    Result<BatchPtr> result = ApplyChain(branch.operators, some);
    if (!result.ok() && spec_.tables().size() > 1) {
      return WithContext(result.status(), "for table " + spec_.plan.sinks[sink].table);
    }
    if (result.ok() && (*result)->num_rows() > 0) {
      ARROW_RETURN_NOT_OK(outputs_[sink].writer->Check(*result));
    }
    return result;
  };
  return IsolateBadRows(rows,
                        {.compute = compute,
                         .accept = [&](const BatchPtr& result,
                                       int64_t) { return Deliver(sink, result, TagOf(branch)); },
                         .reject = reject,
                         .kinds = kinds});
}

// The branch is of the source that was read last.
RowTag Task::TagOf(const Branch& branch) const {
  if (spec_.tags.empty()) return 0;
  return spec_.tags[next_source_][&branch - sources_[next_source_].plan().branches.data()];
}

Status Task::Deliver(size_t sink, const BatchPtr& batch, RowTag tag) {
  if (Output& output = outputs_[sink]; output.rows_per_second > 0) {
    // Time that went unused counts for a moment only, so that a pause is not followed by a burst.
    const std::chrono::duration<double> cost(static_cast<double>(batch->num_rows()) /
                                             output.rows_per_second);
    output.paid_until = std::max(output.paid_until, Clock::now() - kIdleWait) +
                        std::chrono::duration_cast<Clock::duration>(cost);
  }
  Router* router = outputs_[sink].router.get();
  if (router == nullptr) return Write(sink, batch, tag);
  ARROW_ASSIGN_OR_RAISE(const std::vector<BatchPtr> shares, router->Route(batch));
  for (int task = 0; task < std::ssize(shares); ++task) {
    if (task == index_ || !shares[task]) continue;
    const ExchangedRows rows{sink, shares[task], barriers_passed_, tag};
    links_.SendToPeer(task, rows, InboxWeight(spec_, rows));
    notes_.OnRowsSent(task);
  }
  return shares[index_] ? Write(sink, shares[index_], tag) : Status::OK();
}

Status Task::Write(size_t sink, const BatchPtr& batch, RowTag tag) {
  SinkWriter& writer = *outputs_[sink].writer;
  if (auto* tags = FindAbility<SupportsRowTags>(&writer)) tags->SetTag(tag);
  ARROW_RETURN_NOT_OK(writer.Write(batch));
  counters_.rows_written[sink] += batch->num_rows();
  satisfied_ = satisfied_ || writer.satisfied();
  return Status::OK();
}

// A task marks once its notes have left. When every peer has too, the writers hold exactly the rows
// that were read before the barrier, and the readers have had every note about those rows.
Status Task::AdvanceBarrier() {
  if (!in_barrier_ || !notes_.empty()) return Status::OK();
  if (peers_ > 0 && !has_marked_) {
    for (int task = 0; task < spec_.options.parallelism; ++task) {
      if (task != index_) links_.SendToPeer(task, ExchangeMark{}, /*weight=*/0);
    }
    has_marked_ = true;
  }
  if (peer_marks_ < peers_) return Status::OK();
  std::vector<Json> flushed;
  for (size_t sink = 0; sink < outputs_.size(); ++sink) {
    if (!barrier_.sweeps.empty() && !barrier_.sweeps[sink].empty()) {
      auto* tags = FindAbility<SupportsRowTags>(outputs_[sink].writer);
      if (tags != nullptr) tags->ScheduleSweeps(barrier_.sweeps[sink]);
    }
    ARROW_ASSIGN_OR_RAISE(flushed.emplace_back(),
                          outputs_[sink].writer->Flush({.metadata = barrier_.metadata[sink]}));
  }
  Report(std::move(flushed));
  in_barrier_ = has_marked_ = false;
  peer_marks_ = 0;
  ++barriers_passed_;
  for (const TaskMessage& message : std::exchange(early_messages_, {})) {
    ARROW_RETURN_NOT_OK(Dispatch(message));
  }
  return Status::OK();
}

void Task::Report(std::optional<std::vector<Json>> flushed) {
  const auto start = Clock::now();
  TaskReport report{.task = index_,
                    .counters = std::exchange(counters_, NoCounts(spec_.plan)),
                    .satisfied = satisfied_,
                    .flushed = std::move(flushed)};
  for (TaskSource& source : sources_) {
    report.splits.push_back(source.Report());
    if (report.last_error.empty()) report.last_error = source.last_error();
    if (!report.stop) report.stop = source.stop();
    std::ranges::move(source.TakeBadRecords(), std::back_inserter(report.bad_records));
  }
  for (const Output& output : outputs_) {
    report.open_partitions.push_back(StatusReportOf(output.writer).open_partitions);
  }
  links_.SendToCoordinator(std::move(report));
  next_report_ = NextReportTime(start);
}

}  // namespace inlet
