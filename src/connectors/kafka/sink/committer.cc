#include "connectors/kafka/sink/committer.h"

#include "base/crash_point.h"
#include "base/text.h"
#include "connectors/kafka/sink/staging.h"
#include "connectors/kafka/sink/transactor.h"
#include "runtime/commit/lease.h"

namespace inlet::kafka {
namespace {

// Kafka keeps a group's offsets for 7 days by default, and kept them for one before 2.0.
constexpr Duration kMarkerLifetime = std::chrono::hours(24);

struct State {
  int64_t records = 0;
  /// Drawn at the first transaction, so that neither another job nor this one, started over,
  /// takes these transactions for its own.
  std::string series;
  std::string transactional_id;
  /// The last transaction: its number, when it was prepared, and unless it is published its files.
  int64_t number = 0;
  int64_t time = 0;
  std::vector<Flushed> staged;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(State, records, series, transactional_id, number, time, staged)
};

Result<State> ParseState(const Json& json) {
  try {
    return json.is_null() ? State() : json.get<State>();
  } catch (const Json::exception& error) {
    return Error("the saved state of a Kafka sink is damaged: {}", error.what());
  }
}

class Committer : public SinkCommitter {
 public:
  Committer(std::shared_ptr<const Target> target, const Attempt& attempt)
      : target_(std::move(target)), staging_(target_->storage, attempt) {}

  Result<Json> Prepare(const Json& saved, const std::vector<Json>& reports,
                       const CommitContext& context) override {
    if (saved.is_null() && reports.empty()) return saved;
    ARROW_ASSIGN_OR_RAISE(State state, ParseState(saved));
    state.staged.clear();
    for (const Json& report : reports) {
      const auto flushed = report.get<Flushed>();
      state.records += flushed.records;
      if (!flushed.file.empty()) state.staged.push_back(flushed);
    }
    if (!state.staged.empty()) {
      if (state.series.empty()) state.series = RandomToken() + RandomToken();
      state.transactional_id = fmt::format("{}-{}", target_->transaction_prefix, state.series);
      ++state.number;
      state.time = context.now_millis;
    }
    return Json(state);
  }

  bool HasWork(const Json& saved) const override {
    const Result<State> state = ParseState(saved);
    return !state.ok() || !state->staged.empty();
  }

  Status Publish(const Json& saved) override {
    ARROW_ASSIGN_OR_RAISE(const State state, ParseState(saved));
    if (state.staged.empty()) return Status::OK();
    if (!transactor_ || transactor_->id() != state.transactional_id) {
      ARROW_ASSIGN_OR_RAISE(transactor_, Transactor::Make(*target_, state.transactional_id));
    }
    if (const Status sent = transactor_->Explain(SendOnce(state)); !sent.ok()) {
      transactor_.reset();
      return sent;
    }
    for (const Flushed& flushed : state.staged) {
      ARROW_RETURN_NOT_OK(target_->storage->Delete(staging_.UriOf(flushed.file)));
      CrashPoint("kafka.unstaged");
    }
    return Status::OK();
  }

  // A broker that is down, or a topic that is missing, is named before any row is read.
  Status Recover(const Json&) override {
    ARROW_RETURN_NOT_OK(staging_.DeleteAbandoned());
    ARROW_ASSIGN_OR_RAISE(const auto producer, Producer::Make(*target_, /*memory_bytes=*/0));
    return producer->OpenListedTopics();
  }

  SinkStatus Describe(const Json& saved, const CommitContext&) const override {
    return {.rows = ParseState(saved).ValueOr(State()).records};
  }

 private:
  // An instance that commits between the question and the commit has fenced this one.
  Status SendOnce(const State& state) {
    ARROW_ASSIGN_OR_RAISE(const bool committed, WasCommitted(state));
    if (committed) return Status::OK();
    ARROW_RETURN_NOT_OK(transactor_->Begin());
    for (const Flushed& flushed : state.staged) {
      ARROW_RETURN_NOT_OK(staging_.Read(flushed, [&](const arrow::RecordBatch& records) {
        return transactor_->producer().Send(records, flushed.task_index);
      }));
      CrashPoint("kafka.sending");
    }
    return transactor_->Commit(state.staged.front().topic, state.number);
  }

  Result<bool> WasCommitted(const State& state) {
    const Flushed& first = state.staged.front();
    ARROW_ASSIGN_OR_RAISE(const auto last, transactor_->LastCommitted(first.topic));
    if (last) return *last >= state.number;
    const Duration age(NowMillis() - state.time);
    if (age < kMarkerLifetime) return false;
    ARROW_ASSIGN_OR_RAISE(const auto file, target_->storage->Stat(staging_.UriOf(first.file)));
    if (!file) return true;  // It is deleted only after the commit.
    if (!target_->exactly_once) return false;
    return Error(
        "the job stopped {} ago while it sent a checkpoint's records, and Kafka has no offset of "
        "group '{}' to tell whether they arrived. If topic '{}' has them, delete {}; to send them "
        "again, run once with '{}' = 'at-least-once'",
        FormatDuration(age), state.transactional_id, first.topic, staging_.UriOf(first.file),
        kDeliveryGuarantee.name);
  }

  const std::shared_ptr<const Target> target_;
  const Staging staging_;
  std::unique_ptr<Transactor> transactor_;
};

}  // namespace

std::unique_ptr<SinkCommitter> MakeCommitter(std::shared_ptr<const Target> target,
                                             const Attempt& attempt) {
  return std::make_unique<Committer>(std::move(target), attempt);
}

}  // namespace inlet::kafka
