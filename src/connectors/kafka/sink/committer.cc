#include "connectors/kafka/sink/committer.h"

#include <arrow/record_batch.h>

#include <utility>

#include "base/crash_point.h"
#include "base/text.h"
#include "connectors/kafka/sink/refused_records.h"
#include "connectors/kafka/sink/staging.h"
#include "connectors/kafka/sink/transactor.h"
#include "runtime/api/attempt.h"

namespace inlet::kafka {
namespace {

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
      prepared_number_ = state.number;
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
    const bool is_new = std::exchange(prepared_number_, 0) == state.number;
    Status sent = is_new ? SendAsChecked(state) : Status::OK();
    if (!is_new || (!sent.ok() && !IsTransient(sent))) sent = SendWhatFits(state);
    if (!sent.ok()) {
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
    ARROW_ASSIGN_OR_RAISE(const auto producer, Producer::Make(*target_, {}));
    return producer->OpenTopics().status();
  }

  SinkStatus Describe(const Json& saved, const CommitContext&) const override {
    return {.rows = ParseState(saved).ValueOr(State()).records};
  }

 private:
  using FindUnfit = std::function<Result<std::vector<UnfitRecord>>(const arrow::RecordBatch&)>;

  static std::string NameOf(const State& state) {
    return fmt::format("{}-{}", state.series, state.number);
  }

  // The writers have only just checked these records.
  Status SendAsChecked(const State& state) {
    if (!transactor_ || transactor_->id() != state.transactional_id) {
      ARROW_RETURN_NOT_OK(Connect(state));
    }
    // An instance that commits between the question and the commit has fenced this one.
    ARROW_ASSIGN_OR_RAISE(const auto last, transactor_->LastCommitted(state.staged.front().topic));
    if (last >= state.number) return Status::OK();
    const auto find_none = [](const auto&) { return std::vector<UnfitRecord>(); };
    return SendExcept(state, find_none, RefusedRows::Cause::kKnownLimit);
  }

  // A topic's limits may have changed since, or an earlier release may have saved the records.
  Status SendWhatFits(const State& state) {
    const RefusedRows& refused = target_->refused_rows;
    ARROW_ASSIGN_OR_RAISE(RecordCheck check, Connect(state));
    ARROW_ASSIGN_OR_RAISE(const bool committed, WasCommitted(state));
    if (!committed) {
      if (refused.has_dead_letters()) ARROW_RETURN_NOT_OK(refused.DeleteDraft(NameOf(state)));
      const auto find_unfit = [&](const auto& records) { return check.Find(records, SIZE_MAX); };
      const Status sent = SendExcept(state, find_unfit, RefusedRows::Cause::kKnownLimit);
      if (!sent.ok()) ARROW_RETURN_NOT_OK(GiveUp(state, sent));
    }
    return refused.has_dead_letters() ? refused.PublishDraft(NameOf(state)) : Status::OK();
  }

  // A broker refuses a whole batch, so without a known limit any of the records may be to blame.
  Status GiveUp(const State& state, const Status& failure) {
    if (IsTransient(failure) || !transactor_->producer().was_refused()) return failure;
    ARROW_RETURN_NOT_OK(Connect(state));
    ARROW_ASSIGN_OR_RAISE(const auto last, transactor_->LastCommitted(state.staged.front().topic));
    if (last >= state.number) return Status::OK();
    const auto find_all = [&](const arrow::RecordBatch& records) {
      std::vector<UnfitRecord> all;
      RecordColumns columns(*target_, records);
      for (int64_t row = 0; row < records.num_rows(); ++row) {
        all.push_back({row, std::string(columns.At(row).topic), failure.message()});
      }
      return all;
    };
    return SendExcept(state, find_all, RefusedRows::Cause::kUnknown);
  }

  Status SendExcept(const State& state, const FindUnfit& find_unfit, RefusedRows::Cause cause) {
    RefusedRecords refused(*target_, NameOf(state), cause);
    ARROW_RETURN_NOT_OK(transactor_->Begin());
    for (const Flushed& flushed : state.staged) {
      const auto send = [&](const arrow::RecordBatch& records) {
        ARROW_ASSIGN_OR_RAISE(const std::vector<UnfitRecord> unfit, find_unfit(records));
        ARROW_RETURN_NOT_OK(refused.Add(records, unfit));
        return SendOthers(records, unfit, flushed.task_index);
      };
      ARROW_RETURN_NOT_OK(transactor_->Explain(staging_.Read(flushed, send)));
      CrashPoint("kafka.sending");
    }
    ARROW_RETURN_NOT_OK(refused.Close());
    return transactor_->Explain(transactor_->Commit(state.staged.front().topic, state.number));
  }

  Status SendOthers(const arrow::RecordBatch& records, const std::vector<UnfitRecord>& unfit,
                    int task_index) {
    Producer& producer = transactor_->producer();
    int64_t begin = 0;
    for (const UnfitRecord& record : unfit) {
      ARROW_RETURN_NOT_OK(producer.Send(*records.Slice(begin, record.row - begin), task_index));
      begin = record.row + 1;
    }
    return producer.Send(*records.Slice(begin), task_index);
  }

  // Makes a transactor whose batches fit the topics as they are now, and returns their check.
  Result<RecordCheck> Connect(const State& state) {
    transactor_.reset();
    ARROW_ASSIGN_OR_RAISE(RecordCheck check, RecordCheck::Make(*target_));
    ARROW_ASSIGN_OR_RAISE(transactor_,
                          Transactor::Make(*target_, state.transactional_id, check.batch_bytes()));
    return check;
  }

  Result<bool> WasCommitted(const State& state) {
    const Flushed& first = state.staged.front();
    ARROW_ASSIGN_OR_RAISE(const auto last, transactor_->LastCommitted(first.topic));
    if (last) return *last >= state.number;
    ARROW_ASSIGN_OR_RAISE(const Duration lifetime, transactor_->MarkerLifetime());
    const Duration age(NowMillis() - state.time);
    // The other half allows for the clocks of two machines.
    if (age < lifetime / 2) return false;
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
  /// The transaction that this committer has prepared and not yet tried to send, or 0.
  int64_t prepared_number_ = 0;
};

}  // namespace

std::unique_ptr<SinkCommitter> MakeCommitter(std::shared_ptr<const Target> target,
                                             const Attempt& attempt) {
  return std::make_unique<Committer>(std::move(target), attempt);
}

}  // namespace inlet::kafka
