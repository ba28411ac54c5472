#include "connectors/files/simulation/instance.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/exceptions.h"
#include "base/log.h"
#include "connectors/files/files_connector.h"
#include "runtime/checkpoint/state_upkeep.h"
#include "runtime/progress/handover.h"
#include "runtime/progress/state_matching.h"
#include "runtime/testing.h"

namespace inlet::simulation {
namespace {

constexpr int kRowsPerHour = 4;
constexpr int64_t kHourMillis = 3'600'000;

Fields Columns() { return {{"id", Type::Of(TypeId::kInt)}, {"hr", Type::String()}}; }

Result<BatchPtr> MakeRows(int split, int from, int to) {
  arrow::Int32Builder ids;
  arrow::StringBuilder hours;
  for (int row = from; row < to; ++row) {
    ARROW_RETURN_NOT_OK(ids.Append(split * kRowsPerSplit + row));
    ARROW_RETURN_NOT_OK(hours.Append(fmt::format("{:02}", row / kRowsPerHour)));
  }
  return arrow::RecordBatch::Make(ToArrow(Columns()), to - from, {*ids.Finish(), *hours.Finish()});
}

SavedSplit SaveSplit(int split, int position) {
  return {.split = {.id = std::to_string(split), .position = position}};
}

}  // namespace

Instance::Instance(World& world, bool to_end) : world_(world), to_end_(to_end) {}

Instance::~Instance() {
  if (!thread_.joinable()) return;
  killed_ = true;
  Advance(INT64_MAX);
}

bool Instance::Advance(int64_t calls) {
  MutexLock lock(mutex_);
  calls_left_ = calls;
  has_turn_ = true;
  if (!thread_.joinable()) {
    thread_ = std::jthread([this] {
      const ScopedLogSilence silence;
      outcome_ = CatchExceptions([&] { return Run(); });
      const MutexLock ending(mutex_);
      ended_ = true;
      turn_changed_.notify_all();
    });
  }
  turn_changed_.notify_all();
  turn_changed_.wait(lock, [&]() REQUIRES(mutex_) { return !has_turn_ || ended_; });
  return !ended_;
}

Fate Instance::NextFate(bool is_claim) {
  MutexLock lock(mutex_);
  // The worst moment to stall is between checking the lease and saving.
  const bool stalls = is_claim && !killed_ && !to_end_ && world_.random.OneIn(6);
  if (calls_left_ == 0 || stalls) {
    has_turn_ = false;
    turn_changed_.notify_all();
    turn_changed_.wait(lock, [&]() REQUIRES(mutex_) { return has_turn_; });
  }
  --calls_left_;
  if (killed_) return Fate::kFails;
  if (world_.fault_period == 0 || !world_.random.OneIn(world_.fault_period)) return Fate::kWorks;
  const bool takes_effect = world_.random.OneIn(2);
  ++world_.counts[takes_effect ? "lost replies" : "failed calls"];
  return takes_effect ? Fate::kLosesReply : Fate::kFails;
}

Result<JobSpec> Instance::MakeSpec() {
  JobSpec spec{.name = "simulation",
               .options = {.checkpoint_directory = world_.checkpoint_directory},
               .host = {.storage = MakeSimulatedStorage(
                            world_.disk, std::bind_front(&Instance::NextFate, this))}};
  spec.plan.sources.push_back(
      {.node = {.source = std::make_shared<UnreadSource>(SourceTraits{.identity = "numbers:"})}});
  for (const Table& table : world_.tables) {
    TableContext context{.storage = spec.host.storage};
    TableDefinition& definition = context.table.definition;
    definition.options = {{"path", table.location}, {"format", "json"}};
    definition.options.Merge(table.options);
    for (const Field& column : Columns()) {
      definition.columns.push_back({.name = column.name, .type = column.type});
    }
    if (table.partitioned) definition.partition_keys = {"hr"};
    ARROW_ASSIGN_OR_RAISE(auto sink,
                          MakeFilesystemConnector()->MakeSink(context, {.columns = Columns()}));
    Branch& branch = spec.plan.sources[0].branches.emplace_back();
    branch.sink_index = spec.plan.sinks.size();
    if (world_.has_state) {
      branch.via = Target::Operator(branch.sink_index);
      spec.plan.stateful.operators.push_back({.inputs = {{}},
                                              .outputs = {{.to = Target::Sink(branch.sink_index)}},
                                              .state = StateTraits{"rows"}});
    }
    spec.plan.sinks.push_back({table.location, std::move(sink)});
  }
  spec.id = spec.plain_id = MakeJobId(spec.plan, 0);
  return spec;
}

// The holder is on another host and its timeout is 0, so the lease is taken from anyone at once.
Status Instance::Run() {
  ARROW_ASSIGN_OR_RAISE(const JobSpec spec, MakeSpec());
  const auto acquired =
      Lease::Acquire(*spec.host.storage, spec.Directory(), Duration(0), {}, {.host = "elsewhere"});
  if (!acquired.ok()) {
    const bool refused = acquired.status().message().find("already running") != std::string::npos;
    return refused || IsTransient(acquired.status()) ? Status::OK() : acquired.status();
  }
  Lease& lease = **acquired;
  Status status = RunAttempt(spec, lease);
  while (IsTransient(status) && !killed_) {
    status = lease.Advance();
    if (status.ok()) status = RunAttempt(spec, lease);
  }
  if (killed_ || status.ok() || !IsSuperseded(spec, lease)) return status;
  ++world_.counts["stalled instances fenced"];
  return Status::OK();
}

bool Instance::IsSuperseded(const JobSpec& spec, const Lease& lease) const {
  const auto storage = MakeSimulatedStorage(world_.disk, [](bool) { return Fate::kWorks; });
  return *NumberedFiles(*storage, spec.Directory(), "epoch", "").Highest() > lease.epoch();
}

Status Instance::RunAttempt(const JobSpec& spec, Lease& lease) {
  ARROW_ASSIGN_OR_RAISE(StartDecision decision, DecideStart(spec));
  if (decision.readers.size() != 1) return Error("the tables are at different positions");
  const Attempt attempt = decision.MakeAttempt(spec, lease.epoch());
  ARROW_RETURN_NOT_OK(FinishLastCommit(spec, *decision.stored, attempt, {}));
  std::vector<SavedSplit>& splits = decision.checkpoint.sources[spec.SourceKeys().front()];
  if (splits.empty()) {
    for (int split = 0; split < kSplits; ++split) splits.push_back(SaveSplit(split, 0));
  }
  Positions positions;
  for (int split = 0; split < kSplits; ++split) positions[split] = splits.at(split).split.position;
  ARROW_ASSIGN_OR_RAISE(const auto committer,
                        CommitProtocol::Open(spec, &lease, attempt, decision));
  States states;
  for (size_t table = 0; table < decision.state_directories.size(); ++table) {
    const auto restored = FindRestoredStates(committer->checkpoint(), committer->saved_sink(table));
    for (int task = 0; task < kSplits; ++task) {
      states.emplace_back(StateFolderOf(*spec.host.storage, decision.state_directories[table]),
                          fmt::format("{}-{}-{}", StateFilePrefix(attempt), table, task),
                          KeyGroupRange{task, task + 1});
      ARROW_RETURN_NOT_OK(states.back().Restore(restored, positions[task]));
      world_.counts["states restored"] += positions[task] > 0;
    }
  }

  Writers writers;
  for (const SinkPlan& sink : spec.plan.sinks) {
    for (int task = 0; task < kSplits; ++task) {
      ARROW_ASSIGN_OR_RAISE(writers.emplace_back(),
                            sink.sink->MakeWriter({attempt, task, kSplits}));
    }
  }
  do {
    ARROW_ASSIGN_OR_RAISE(const BarrierReports barrier, WriteSomeRows(writers, states, positions));
    ARROW_ASSIGN_OR_RAISE(const bool saved, committer->Commit(barrier));
    world_.counts["commits"] += saved;
    world_.state_files = 0;
    for (const SimulatedState& state : states) world_.state_files += state.file_count();
  } while (std::ranges::min(positions) < kRowsPerSplit);
  return Status::OK();
}

// Each split has a task of its own, and each task a writer for each table.
Result<BarrierReports> Instance::WriteSomeRows(const Writers& writers, States& states,
                                               Positions& positions) {
  const size_t tables = world_.tables.size();
  BarrierReports barrier{.splits = {{}}, .flushed = std::vector<std::vector<Json>>(tables)};
  for (int split = 0; split < kSplits; ++split) {
    const int from = positions[split];
    positions[split] = std::min(to_end_ ? INT_MAX : from + world_.random.Below(4), kRowsPerSplit);
    barrier.splits[0].push_back(SaveSplit(split, positions[split]));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, MakeRows(split, from, positions[split]));
    for (size_t table = 0; table < tables && rows->num_rows() > 0; ++table) {
      SinkWriter& writer = *writers[table * kSplits + split];
      ARROW_RETURN_NOT_OK(writer.Write(rows));
      ARROW_ASSIGN_OR_RAISE(barrier.flushed[table].emplace_back(), writer.Flush({}));
    }
    for (size_t table = 0; table < states.size() / kSplits; ++table) {
      ARROW_ASSIGN_OR_RAISE(
          barrier.states[table].snapshots.emplace_back(),
          states[table * kSplits + split].AddRows(rows->num_rows(), world_.random));
    }
  }
  // The watermark follows one split, so the other's rows are sometimes late.
  barrier.contexts.assign(tables,
                          {.now_millis = ++world_.clock,
                           .watermark = {.millis = positions[0] * kHourMillis / kRowsPerHour},
                           .end_of_input = to_end_});
  return barrier;
}

}  // namespace inlet::simulation
