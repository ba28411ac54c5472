#include "base/log.h"
#include "connectors/hudi/source/gap.h"
#include "connectors/hudi/source/readers.h"
#include "connectors/hudi/source/slice_plan.h"
#include "connectors/hudi/table/options.h"
#include "hudi/services/history.h"

namespace inlet::hudi::source {
namespace {

class StreamEnumerator : public SplitEnumerator {
 public:
  explicit StreamEnumerator(std::shared_ptr<const Scan> scan)
      : scan_(std::move(scan)), name_(scan_->table.name.ToString()) {}

  Result<std::vector<Split>> Discover(const std::vector<Split>& known, bool from_start) override {
    if (!from_start && (known.size() != 1 || known[0].id != kStreamSplit)) {
      return Error("the job began reading table {} without '{}'; leave that out, or use --fresh",
                   name_, option::kStreaming.name);
    }
    ARROW_ASSIGN_OR_RAISE(const std::optional<TableState> state, TableState::Find(*scan_));
    if (state) ARROW_RETURN_NOT_OK(CheckScan(*scan_, *state));
    if (!from_start) return std::vector<Split>();
    // The job that creates the table may start later.
    const Result<Position> start = state ? PlanStart(*state) : BeforeAnyCommit();
    if (IsGap(start.status())) return Error("table {} {}", name_, start.status().message());
    ARROW_RETURN_NOT_OK(start);
    return std::vector<Split>{{.id = std::string(kStreamSplit), .position = start->ToJson()}};
  }

 private:
  Position BeforeAnyCommit() const {
    if (scan_->start.empty() || scan_->start == kEarliest) return {};
    return {.through = CommitSet::Before(scan_->start, {}, {})};
  }

  Result<Position> PlanStart(const TableState& state) const {
    ARROW_ASSIGN_OR_RAISE(CommitSet before, CommitsBeforeStart(*scan_, state));
    if (scan_->start == kEarliest) return PlanSlices(*scan_, state, {});
    if (scan_->start.empty() && state.timeline.CompletedWrites().size() > 1) {
      LogNotice(
          "the stream of table {} starts at its newest commit, as in Flink, and lacks the rows of "
          "earlier ones; with '{}' = '{}' it would start with all rows",
          name_, option::kStartCommit.name, kEarliest);
    }
    return Position{.through = std::move(before)};
  }

  std::shared_ptr<const Scan> scan_;
  std::string name_;
};

}  // namespace

std::unique_ptr<SplitEnumerator> MakeStreamEnumerator(std::shared_ptr<const Scan> scan) {
  return std::make_unique<StreamEnumerator>(std::move(scan));
}

}  // namespace inlet::hudi::source
