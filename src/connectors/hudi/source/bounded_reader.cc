#include <algorithm>

#include "base/text.h"
#include "connectors/hudi/source/gap.h"
#include "connectors/hudi/source/part_reader.h"
#include "connectors/hudi/source/readers.h"
#include "connectors/hudi/source/slice_plan.h"
#include "connectors/hudi/table/options.h"

namespace inlet::hudi::source {
namespace {

std::string GroupName(const Part& part) {
  const std::optional<DataFile> file =
      ParseDataFileName(part.base.empty() ? part.logs.front() : part.base);
  return RelativePath(part.partition, file ? file->file_id : part.base);
}

class BoundedEnumerator : public SplitEnumerator {
 public:
  explicit BoundedEnumerator(std::shared_ptr<const Scan> scan) : scan_(std::move(scan)) {}

  Result<std::vector<Split>> Discover(const std::vector<Split>& known, bool from_start) override {
    if (std::ranges::count(known, kStreamSplit, &Split::id) > 0) {
      return Error("the job began reading table {} as a stream; set '{}' again, or use --fresh",
                   scan_->table.name.ToString(), option::kStreaming.name);
    }
    ARROW_ASSIGN_OR_RAISE(const TableState state, TableState::Load(*scan_));
    ARROW_RETURN_NOT_OK(CheckScan(*scan_, state));
    std::vector<Split> splits;
    if (!from_start) return splits;
    ARROW_ASSIGN_OR_RAISE(Position position, Plan(state));
    for (const Part& part : std::exchange(position.parts, {})) {
      position.parts = {part};
      splits.push_back({.id = GroupName(part), .position = position.ToJson()});
    }
    return splits;
  }

 private:
  Result<Position> Plan(const TableState& state) const {
    CommitSet before;
    if (scan_->query == Query::kIncremental) {
      ARROW_ASSIGN_OR_RAISE(before, CommitsBeforeStart(*scan_, state));
    }
    Result<Position> position = PlanSlices(*scan_, state, std::move(before));
    if (!IsGap(position.status())) return position;
    return ErrorAt(scan_->table.options.SpanOf(option::kEndCommit),
                   "table {} {}; choose a later end", scan_->table.name.ToString(),
                   position.status().message());
  }

  std::shared_ptr<const Scan> scan_;
};

/// Reads its splits one after another.
class BoundedReader : public SourceReader {
 public:
  BoundedReader(std::shared_ptr<const Scan> scan, const ReadContext& context)
      : scan_(std::move(scan)), parts_(*scan_, context) {}

  Status AddSplits(const std::vector<Split>& splits) override {
    for (const Split& split : splits) {
      ARROW_ASSIGN_OR_RAISE(Position position, Position::Parse(split));
      groups_.push_back({split.id, std::move(position)});
    }
    SkipFinished();
    return Status::OK();
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!drained()) {
      if (!state_) {
        ARROW_ASSIGN_OR_RAISE(state_, TableState::Load(*scan_));
      }
      Group& group = groups_[current_];
      const Result<BatchPtr> rows = parts_.Step(*state_, &group.position);
      if (IsGap(rows.status())) {
        return Error("table {} {}; let its writer keep more commits ('{}'), and run with --fresh",
                     scan_->table.name.ToString(), rows.status().message(),
                     option::kRetainCommits.name);
      }
      ARROW_RETURN_NOT_OK(rows);
      SkipFinished();
      if (*rows != nullptr) return SplitBatch{group.id, {.rows = *rows}};
      if (std::chrono::steady_clock::now() > deadline) break;
    }
    return std::nullopt;
  }

  std::vector<SplitProgress> Progress() override {
    std::vector<SplitProgress> progress;
    for (const auto& [id, position] : groups_) {
      const bool finished = position.parts.empty();
      progress.push_back(
          {.split = {.id = id, .position = position.ToJson(), .finished = finished},
           .position_text = finished ? "read" : Count(position.rows, "row") + " read",
           .backlog = finished ? 0 : 1,
           .drained = finished});
    }
    return progress;
  }

  bool drained() const override { return current_ == groups_.size(); }

 private:
  struct Group {
    std::string id;
    Position position;
  };

  void SkipFinished() {
    while (!drained() && groups_[current_].position.parts.empty()) ++current_;
  }

  std::shared_ptr<const Scan> scan_;
  PartReader parts_;
  std::optional<TableState> state_;
  std::deque<Group> groups_;
  size_t current_ = 0;
};

}  // namespace

std::unique_ptr<SplitEnumerator> MakeBoundedEnumerator(std::shared_ptr<const Scan> scan) {
  return std::make_unique<BoundedEnumerator>(std::move(scan));
}

std::unique_ptr<SourceReader> MakeBoundedReader(std::shared_ptr<const Scan> scan,
                                                const ReadContext& context) {
  return std::make_unique<BoundedReader>(std::move(scan), context);
}

}  // namespace inlet::hudi::source
