#include <algorithm>
#include <thread>

#include "base/log.h"
#include "base/text.h"
#include "connectors/hudi/source/commit_plan.h"
#include "connectors/hudi/source/gap.h"
#include "connectors/hudi/source/part_reader.h"
#include "connectors/hudi/source/readers.h"
#include "connectors/hudi/source/slice_plan.h"
#include "connectors/hudi/table/options.h"
#include "runtime/api/abilities/status_report.h"

namespace inlet::hudi::source {
namespace {

/// Reads commit after commit, each to its end.
class StreamReader : public SourceReader, public SupportsStatusReport {
  using Clock = std::chrono::steady_clock;

 public:
  StreamReader(std::shared_ptr<const Scan> scan, const ReadContext& context)
      : scan_(std::move(scan)), catch_up_(context.catch_up), parts_(*scan_, context) {}

  Status AddSplits(const std::vector<Split>& splits) override {
    for (const Split& split : splits) {
      ARROW_ASSIGN_OR_RAISE(position_, Position::Parse(split));
      has_split_ = true;
    }
    return Status::OK();
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    const auto deadline = Clock::now() + timeout;
    while (!drained()) {
      if (IsWaiting() && Clock::now() < next_look_) {
        std::this_thread::sleep_until(std::min(deadline, next_look_));
        break;
      }
      const Result<BatchPtr> rows = Step();
      if (!rows.ok()) {
        ARROW_RETURN_NOT_OK(IsGap(rows.status()) ? CrossGap(rows.status()) : rows.status());
      } else if (*rows != nullptr) {
        return SplitBatch{std::string(kStreamSplit), {.rows = *rows}};
      }
      if (Clock::now() > deadline) break;
    }
    return std::nullopt;
  }

  std::vector<SplitProgress> Progress() override {
    if (!has_split_) return {};
    const int64_t backlog = std::ssize(unread_) + (position_.parts.empty() ? 0 : 1);
    return {{.split = {.id = std::string(kStreamSplit),
                       .position = position_.ToJson(),
                       .finished = at_end_ && backlog == 0},
             .position_text = PositionText(),
             .backlog = has_looked_ ? std::optional(backlog) : std::nullopt,
             .drained = drained()}};
  }

  bool drained() const override {
    return !has_split_ ||
           (has_looked_ && (catch_up_ || at_end_) && unread_.empty() && position_.parts.empty());
  }

  StatusReport ReportStatus() const override {
    if (!has_looked_ || state_) return {};
    return {.last_error = fmt::format("there is no Hudi table at {} yet", scan_->table.location)};
  }

 private:
  bool IsWaiting() const {
    return has_looked_ && position_.parts.empty() && (unread_.empty() || allowance_ == 0);
  }

  Result<BatchPtr> Step() {
    if (!has_looked_ || IsWaiting()) {
      ARROW_RETURN_NOT_OK(Look());
    } else if (position_.parts.empty()) {
      ARROW_RETURN_NOT_OK(BeginCommit());
    } else {
      return parts_.Step(*state_, &position_);
    }
    return nullptr;
  }

  Status Look() {
    const bool was_missing = has_looked_ && !state_;
    has_looked_ = true;
    next_look_ = Clock::now() + scan_->check_interval;
    allowance_ = catch_up_ ? -1 : scan_->commits_limit.value_or(-1);
    planner_.reset();
    unread_.clear();
    ARROW_ASSIGN_OR_RAISE(state_, TableState::Find(*scan_));
    if (!state_ && position_.through.ends_at_commit()) return TableState::Load(*scan_).status();
    if (!state_) return Status::OK();
    if (was_missing) ARROW_RETURN_NOT_OK(CheckScan(*scan_, *state_));
    planner_.emplace(*scan_, *state_);
    ARROW_ASSIGN_OR_RAISE(unread_, FindUnread(*state_, position_.through));
    // A commit that was decided before a table service may yet be published, behind it.
    while (!unread_.empty() &&
           IsTableService(state_->table.config, unread_.back().instant, unread_.back().metadata)) {
      unread_.pop_back();
    }
    if (scan_->end.empty()) return Status::OK();

    const std::string end = EndOf(*scan_, state_->timeline);
    std::erase_if(unread_, [&](const CompletedWrite& commit) {
      return commit.instant.order_time() > end && commit.instant.time != end;
    });
    const std::vector<Instant> commits = state_->timeline.CompletedWrites();
    at_end_ = !commits.empty() && commits.back().order_time() >= end;
    return Status::OK();
  }

  Status BeginCommit() {
    const CompletedWrite& commit = unread_.front();
    ARROW_ASSIGN_OR_RAISE(std::deque<Part> parts, planner_->Plan(commit));
    std::vector<std::string> outstanding = PendingChanges(state_->timeline);
    for (const CompletedWrite& later : unread_) outstanding.push_back(later.instant.time);
    position_ = {.before = position_.through,
                 .through = position_.through.With(commit.instant, outstanding),
                 .commit = commit.instant.time,
                 .replays = scan_->replays,
                 .parts = std::move(parts)};
    unread_.pop_front();
    if (allowance_ > 0) --allowance_;
    return Status::OK();
  }

  /// Stops, or goes on with the current rows that the unread commits wrote.
  Status CrossGap(const Status& gap) {
    const bool midway = !position_.parts.empty();
    const std::string problem = fmt::format(
        "table {} {}{}", scan_->table.name.ToString(), gap.message(),
        unread_.empty() ? ""
                        : "; the stream is " + Count(std::ssize(unread_), "commit") + " behind");
    if (!scan_->skips_gaps) {
      return Error(
          "{}. To load it anew, empty the job's sinks and run with --fresh from "
          "'read.start-commit' "
          "= 'earliest'. To go on with the current rows, without the deletes and older versions in "
          "between, set '{}' = 'skip'. To prevent this, let the writer keep more ('{}', or in "
          "Inlet '{}')",
          problem, option::kOnGap.name, option::kRetainCommits.name, option::kRetainChanges.name);
    }
    LogWarning(
        "{}. It goes on with the current rows, without the deletes and older versions in "
        "between{}",
        problem, midway ? "; rows that it was in the middle of may come twice" : "");
    parts_.Close();
    ARROW_ASSIGN_OR_RAISE(const TableState state, TableState::Load(*scan_));
    Result<Position> next =
        PlanSlices(*scan_, state, midway ? position_.before : position_.through);
    if (IsGap(next.status())) {
      return Error("table {} {}", scan_->table.name.ToString(), next.status().message());
    }
    ARROW_ASSIGN_OR_RAISE(position_, std::move(next));
    has_looked_ = false;
    return Status::OK();
  }

  std::string PositionText() const {
    const std::string& latest = position_.through.latest;
    if (position_.parts.empty()) {
      if (latest.empty()) return "before the first commit";
      return (position_.through.ends_at_commit() ? "after commit " : "before ") + latest;
    }
    if (!position_.commit.empty()) return "in commit " + position_.commit;
    return fmt::format("{} left of the snapshot at {}",
                       Count(std::ssize(position_.parts), "file group"), latest);
  }

  std::shared_ptr<const Scan> scan_;
  bool catch_up_;
  PartReader parts_;
  bool has_split_ = false;
  Position position_;

  // As of the last look at the table.
  bool has_looked_ = false;
  Clock::time_point next_look_;
  std::optional<TableState> state_;
  std::optional<CommitPlanner> planner_;
  std::deque<CompletedWrite> unread_;
  /// How many of them may begin before the next look; -1 for all.
  int64_t allowance_ = -1;
  /// Whether the table has reached the scan's end.
  bool at_end_ = false;
};

}  // namespace

std::unique_ptr<SourceReader> MakeStreamReader(std::shared_ptr<const Scan> scan,
                                               const ReadContext& context) {
  return std::make_unique<StreamReader>(std::move(scan), context);
}

}  // namespace inlet::hudi::source
