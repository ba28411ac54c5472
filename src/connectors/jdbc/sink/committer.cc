// Each staged file becomes one transaction, and is deleted once that has committed.
//
// A transaction commits only if its file still exists after all its rows are written, and so are
// locked. A stalled instance therefore either commits before its successor has begun the next file,
// or not at all. Writing a file of keyed rows twice changes nothing. A file of appended rows is
// written only if the commit table does not have it yet.
#include "connectors/jdbc/sink/committer.h"

#include <arrow/record_batch.h>

#include <ranges>

#include "base/crash_point.h"
#include "base/log.h"
#include "base/text.h"
#include "connectors/jdbc/sink/staging.h"
#include "connectors/jdbc/sink/table_writer.h"
#include "connectors/jdbc/table_options.h"
#include "runtime/api/dead_letters.h"

namespace inlet::jdbc {
namespace {

struct CommitState {
  int64_t rows = 0;
  /// These are drawn or taken at the first staged file, and name the job's row of the commit table.
  std::string series;
  std::string job_id;
  /// This counts the files that were ever staged. `files` are the last of them.
  int64_t number = 0;
  std::vector<std::string> files;
  /// These are the key and the attempt's time when the files were staged.
  std::vector<std::string> key;
  int64_t attempt_time = 0;

  CommitPosition PositionAfter(size_t file) const {
    return {series, number - std::ssize(files) + static_cast<int64_t>(file) + 1, attempt_time};
  }

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(CommitState, rows, series, job_id, number, files, key,
                                 attempt_time)
};

Result<CommitState> ParseCommitState(const Json& json) {
  try {
    return json.is_null() ? CommitState() : json.get<CommitState>();
  } catch (const Json::exception& error) {
    return Error("the saved state of a JDBC sink is damaged: {}", error.what());
  }
}

Status LostFileError(const Staging& staging, const std::string& file) {
  return Error(
      "{} holds rows of the saved checkpoint and is gone. Put it back, or run once with --resume "
      "to "
      "go on without those rows",
      staging.UriOf(file));
}

/// A publication writes one file of a state to the table.
class Publication {
 public:
  Publication(const Target& target, const Staging& staging, const CommitState& state, size_t index,
              StoredTable table, Connection& connection, bool accepts_gaps)
      : target_(target),
        staging_(staging),
        state_(state),
        index_(index),
        position_(state.PositionAfter(index)),
        table_(std::move(table)),
        connection_(connection),
        commits_(target, table_, connection),
        accepts_gaps_(accepts_gaps) {}

  Status Run() {
    const std::string& file = state_.files[index_];
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, staging_.Read(file));
    ARROW_RETURN_NOT_OK(rows ? Write(file, *rows) : CheckWasWritten(file));
    CrashPoint("jdbc.committed");
    if (refused().has_dead_letters()) ARROW_RETURN_NOT_OK(refused().PublishDraft(LettersName()));
    ARROW_RETURN_NOT_OK(staging_.Delete(file));
    // If the file came back after a loss of power, it would undo the next one.
    if (index_ + 1 < state_.files.size()) ARROW_RETURN_NOT_OK(staging_.Sync());
    CrashPoint("jdbc.unstaged");
    return Status::OK();
  }

 private:
  const RefusedRows& refused() const { return target_.refused_rows; }
  std::string LettersName() const {
    return fmt::format("{}-{}", position_.series, position_.number);
  }

  Status Write(const std::string& file, const arrow::RecordBatch& rows) {
    ARROW_ASSIGN_OR_RAISE(TableWriter writer, TableWriter::Make(target_.table.dialect(), table_,
                                                                *rows.schema(), state_.key));
    return writer.Write(
        connection_, rows,
        {.begin = [&] { return Begin(); },
         .refuse = [&](int64_t row, const Status& error) { return Refuse(rows, row, error); },
         .confirm = [&] { return Confirm(file); }});
  }

  Result<bool> Begin() {
    letters_.clear();
    if (!state_.key.empty()) return true;
    ARROW_ASSIGN_OR_RAISE(const auto stored, commits_.Lock(state_.job_id));
    if (stored && stored->series == position_.series) {
      if (stored->number >= position_.number) return false;
      if (stored->number + 1 < position_.number && !accepts_gaps_) {
        return Error(
            "the table has lost {} of this job, as after a restore or a failover. To load "
            "everything again, empty it and run with --fresh. To go on without those rows, run "
            "once with --resume",
            Count(position_.number - stored->number - 1, "commit"));
      }
    }
    ARROW_RETURN_NOT_OK(commits_.Set(state_.job_id, position_, stored.has_value()));
    return true;
  }

  Status Refuse(const arrow::RecordBatch& rows, int64_t row, const Status& error) {
    RejectedRecord& letter = letters_.emplace_back(RejectedRecord{
        .error = error.message(), .origin = target_.declared_name, .offset = kUnknownOffset});
    ARROW_ASSIGN_OR_RAISE(letter.bytes, RowAsRecord(rows, row));
    if (refused().has_dead_letters()) return Status::OK();
    return Error(
        "a row of the saved checkpoint is refused: {}; the row is: {}\nChange the database's table "
        "to take it, and run the job again. {}",
        letter.error, Excerpt(letter.bytes, 200),
        refused().Advice(RefusedRows::Cause::kKnownLimit));
  }

  Result<bool> Confirm(const std::string& file) {
    ARROW_ASSIGN_OR_RAISE(const bool is_due, staging_.Exists(file));
    if (!is_due) return false;
    if (refused().has_dead_letters()) ARROW_RETURN_NOT_OK(DraftLetters());
    CrashPoint("jdbc.written");
    return true;
  }

  Status DraftLetters() {
    const std::string name = LettersName();
    ARROW_RETURN_NOT_OK(refused().DeleteDraft(name));
    if (letters_.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const bool is_published, refused().IsPublished(name));
    if (is_published) return Status::OK();
    LogWarning("moved {} to the dead letters; the first is of {}",
               Count(std::ssize(letters_), "refused row"), DescribeRejected(letters_.front()));
    ARROW_ASSIGN_OR_RAISE(const auto draft, refused().StartDraft(name));
    ARROW_RETURN_NOT_OK(WriteDeadLetters(letters_, *draft));
    return draft->Close();
  }

  Status CheckWasWritten(const std::string& file) {
    if (!state_.key.empty() || accepts_gaps_) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto stored, commits_.Lock(state_.job_id));
    const bool has_it =
        stored && stored->series == position_.series && stored->number >= position_.number;
    return has_it ? Status::OK() : LostFileError(staging_, file);
  }

  const Target& target_;
  const Staging& staging_;
  const CommitState& state_;
  const size_t index_;
  const CommitPosition position_;
  const StoredTable table_;
  Connection& connection_;
  CommitTable commits_;
  const bool accepts_gaps_;
  std::vector<RejectedRecord> letters_;
};

class JdbcCommitter : public SinkCommitter, public SupportsWriteMarks {
 public:
  JdbcCommitter(std::shared_ptr<const Target> target, Attempt attempt)
      : target_(std::move(target)),
        attempt_(std::move(attempt)),
        staging_(target_->storage, attempt_),
        session_(target_->table.server, Server::Use::kStatements, target_->max_retries) {}

  Result<Json> Prepare(const Json& saved, const std::vector<Json>& reports,
                       const CommitContext&) override {
    if (saved.is_null() && reports.empty()) return saved;
    ARROW_ASSIGN_OR_RAISE(CommitState state, ParseCommitState(saved));
    state.files.clear();
    for (const Json& report : reports) {
      const auto flushed = report.get<Flushed>();
      state.rows += flushed.rows;
      state.files.insert(state.files.end(), flushed.files.begin(), flushed.files.end());
    }
    if (state.files.empty()) return Json(state);
    if (state.series.empty() || state.key != target_->key) {
      state.series = RandomToken() + RandomToken();
      state.job_id = attempt_.job_id;
    }
    state.number += std::ssize(state.files);
    state.key = target_->key;
    state.attempt_time = Attempt::TimeOfToken(attempt_.token);
    return Json(state);
  }

  bool HasWork(const Json& saved) const override {
    const Result<CommitState> state = ParseCommitState(saved);
    return !state.ok() || !state->files.empty();
  }

  Status Publish(const Json& saved) override {
    ARROW_ASSIGN_OR_RAISE(const CommitState state, ParseCommitState(saved));
    if (!attempt_.accepts_missing_files) ARROW_RETURN_NOT_OK(CheckNoFileIsLost(state));
    for (size_t index = 0; index < state.files.size(); ++index) {
      const Status published = session_.Run([&](Connection& connection) -> Status {
        ARROW_ASSIGN_OR_RAISE(StoredTable table, target_->table.Describe(connection));
        return Publication(*target_, staging_, state, index, std::move(table), connection,
                           attempt_.accepts_missing_files)
            .Run();
      });
      ARROW_RETURN_NOT_OK(WithContext(published, "writing to table " + target_->declared_name));
    }
    return Status::OK();
  }

  Status Recover(const Json& saved) override {
    ARROW_RETURN_NOT_OK(staging_.DeleteAbandoned());
    StoredTable table;
    ARROW_RETURN_NOT_OK(session_.Run([&](Connection& connection) -> Status {
      ARROW_ASSIGN_OR_RAISE(table, target_->table.Describe(connection));
      const bool has_position = target_->is_exactly_once && !target_->is_keyed();
      return has_position ? CommitTable(*target_, table, connection).Create() : Status::OK();
    }));
    ARROW_ASSIGN_OR_RAISE(const bool has_key, table.HasKey(target_->key));
    LogNotice("table {} {}", target_->declared_name,
              DescribeGuarantee(target_->is_keyed() && !table.is_view && !has_key));
    session_ =
        Session(target_->table.server, Server::Use::kWatchedStatements, target_->max_retries);
    ARROW_ASSIGN_OR_RAISE(const CommitState state, ParseCommitState(saved));
    if (target_->is_keyed() && !target_->is_bounded && state.rows > 0) {
      WarnIfEmptied(table.sql_name);
    }
    return Status::OK();
  }

  SinkStatus Describe(const Json& saved, const CommitContext&) const override {
    return {.rows = ParseCommitState(saved).ValueOr(CommitState()).rows};
  }

  WriteMark MarkOf(const Json& saved) const override {
    const CommitState state = ParseCommitState(saved).ValueOr(CommitState());
    if (state.series.empty() || !state.key.empty()) return {};
    return MarkOfPosition({state.series, state.number, state.attempt_time});
  }

 private:
  /// Files are deleted in their order, so one that is missing after one that exists was lost.
  Status CheckNoFileIsLost(const CommitState& state) const {
    std::string missing;
    for (const std::string& file : state.files | std::views::reverse) {
      ARROW_ASSIGN_OR_RAISE(const bool exists, staging_.Exists(file));
      if (exists && !missing.empty()) return LostFileError(staging_, missing);
      if (!exists) missing = file;
    }
    return Status::OK();
  }

  /// A table that cannot be read now, for a lock or for want of a right, gets no warning.
  void WarnIfEmptied(const std::string& sql_name) {
    bool is_empty = false;
    ARROW_UNUSED(session_.Run([&](Connection& connection) -> Status {
      ARROW_ASSIGN_OR_RAISE(const auto rows,
                            connection.Query("SELECT 1 FROM " + sql_name + " LIMIT 1"));
      is_empty = rows.empty();
      return Status::OK();
    }));
    if (!is_empty) return;
    LogWarning(
        "table {} is empty, though this job has written to it, and gets only new changes. To load "
        "it "
        "again, stop the job and run it once with --fresh",
        target_->declared_name);
  }

  std::string DescribeGuarantee(bool lacks_key) const {
    const std::string& option = option::kGuarantee.name;
    if (lacks_key)
      return "is written at least once, since no index has its key: a crash can double rows";
    if (target_->is_exactly_once) {
      return fmt::format("is written exactly once, after each checkpoint{}",
                         target_->is_keyed()
                             ? fmt::format("; '{}' = 'at-least-once' writes without delay", option)
                             : fmt::format(", with its position in {}", target_->commit_table));
    }
    if (target_->is_keyed()) {
      return fmt::format("is written at least once, by key{}",
                         target_->is_bounded
                             ? ""
                             : ": a crash can leave a key with a row that the query took back");
    }
    return fmt::format(
        "is written at least once: a crash can double rows, unless '{}' = 'exactly-once'", option);
  }

  const std::shared_ptr<const Target> target_;
  const Attempt attempt_;
  const Staging staging_;
  /// Until Recover it waits longer for a lock: the job is starting, or already shows a problem.
  Session session_;
};

}  // namespace

std::unique_ptr<SinkCommitter> MakeJdbcCommitter(std::shared_ptr<const Target> target,
                                                 const Attempt& attempt) {
  return std::make_unique<JdbcCommitter>(std::move(target), attempt);
}

WriteMark MarkOfPosition(const CommitPosition& position) {
  return {.time = position.attempt_time, .counts = {{"commits", position.number}}};
}

}  // namespace inlet::jdbc
