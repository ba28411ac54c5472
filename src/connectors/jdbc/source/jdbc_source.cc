#include "connectors/jdbc/source/jdbc_source.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/log.h"
#include "base/memory_budget.h"
#include "base/text.h"
#include "connectors/jdbc/source/query_thread.h"
#include "connectors/jdbc/table_options.h"
#include "types/number_text.h"

namespace inlet::jdbc {
namespace {

/// Returns ranges of equal width. The outer ones are open, so that every row is in one.
Result<std::vector<ScanRange>> ReadRanges(const Properties& options) {
  constexpr int64_t kMostRanges = 100'000;
  ARROW_ASSIGN_OR_RAISE(const auto column, options.Find(option::kPartitionColumn));
  ARROW_ASSIGN_OR_RAISE(const auto count, options.Find(option::kPartitionCount));
  ARROW_ASSIGN_OR_RAISE(const auto lower, options.Find(option::kLowerBound));
  ARROW_ASSIGN_OR_RAISE(const auto upper, options.Find(option::kUpperBound));
  if (!column && !count && !lower && !upper) return std::vector<ScanRange>(1);
  if (!column || !count || !lower || !upper) {
    return Error("a partitioned scan needs all of '{}', '{}', '{}' and '{}'",
                 option::kPartitionColumn.name, option::kPartitionCount.name,
                 option::kLowerBound.name, option::kUpperBound.name);
  }
  if (*count < 1 || *count > kMostRanges) {
    return ErrorAt(options.SpanOf(option::kPartitionCount), "'{}' must be 1 to {}",
                   option::kPartitionCount.name, kMostRanges);
  }
  if (*lower > *upper) {
    return ErrorAt(options.SpanOf(option::kLowerBound), "'{}' must not be above '{}'",
                   option::kLowerBound.name, option::kUpperBound.name);
  }
  const Int128 width = Int128{*upper} - *lower + 1;
  std::vector<ScanRange> ranges(static_cast<size_t>(std::min<Int128>(*count, width)),
                                {.column = *column});
  for (int64_t index = 1; index < std::ssize(ranges); ++index) {
    const auto bound = static_cast<int64_t>(*lower + width * index / std::ssize(ranges));
    ranges[index - 1].to = ranges[index].from = bound;
  }
  return ranges;
}

class RangeEnumerator : public SplitEnumerator {
 public:
  RangeEnumerator(std::shared_ptr<const Scan> scan, std::vector<ScanRange> ranges)
      : scan_(std::move(scan)), ranges_(std::move(ranges)) {}

  Result<std::vector<Split>> Discover(const std::vector<Split>& known, bool) override {
    if (!known.empty() && std::ranges::all_of(known, &Split::finished)) return std::vector<Split>();
    const JdbcTable& table = scan_->table;
    ARROW_ASSIGN_OR_RAISE(const auto connection, table.server->Connect(Server::Use::kStatements));
    ARROW_ASSIGN_OR_RAISE(const StoredTable stored, table.Describe(*connection));
    ARROW_RETURN_NOT_OK(stored.FindColumns(scan_->columns));
    if (!known.empty()) return std::vector<Split>();
    if (ranges_.size() > 1) ARROW_RETURN_NOT_OK(CheckPartitionColumn(stored));
    std::vector<Split> splits;
    for (const ScanRange& range : ranges_) {
      splits.push_back(
          {.id = ranges_.size() == 1 ? table.name : fmt::format("{}-{}", table.name, splits.size()),
           .position = range});
    }
    return splits;
  }

 private:
  // A value that is compared with a number of another kind may be neither below it nor above.
  Status CheckPartitionColumn(const StoredTable& stored) {
    const Result<StoredColumn> column = stored.FindColumn(ranges_.front().column);
    if (!column.ok()) return WithContext(column.status(), "'scan.partition.column'");
    if (column->is_number()) return Status::OK();
    LogWarning("table {} is read by one query, since its 'scan.partition.column' holds no numbers",
               Excerpt(scan_->table.name));
    ranges_.assign(1, {});
    return Status::OK();
  }

  const std::shared_ptr<const Scan> scan_;
  std::vector<ScanRange> ranges_;
};

/// A range reader reads its splits one after the other, each with a query of its own.
class RangeReader : public SourceReader {
 public:
  RangeReader(std::shared_ptr<const Scan> scan, const ReadContext& context)
      : scan_(std::move(scan)),
        batch_rows_(context.batch_rows),
        memory_(context.memory, MemoryReservation::Kind::kPinned, 2 * QueryThread::kBatchBytes) {}

  Status AddSplits(const std::vector<Split>& splits) override {
    for (const Split& split : splits) splits_.push_back({split});
    SkipFinished();
    return Status::OK();
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    if (drained()) return std::nullopt;
    auto& [split, rows] = splits_[current_];
    if (!query_) {
      ARROW_ASSIGN_OR_RAISE(ScanRange range, FromJsonText<ScanRange>(split.position.dump()));
      query_ = std::make_unique<QueryThread>(*scan_, std::move(range), batch_rows_);
    }
    ARROW_ASSIGN_OR_RAISE(std::optional<DecodedBatch> batch, query_->Next(timeout));
    if (batch) {
      rows += batch->rows->num_rows();
      return SplitBatch{.split_id = split.id, .decoded = *std::move(batch)};
    }
    if (query_->has_ended()) {
      query_.reset();
      split.finished = true;
      SkipFinished();
    }
    return std::nullopt;
  }

  std::vector<SplitProgress> Progress() override {
    std::vector<SplitProgress> progress;
    for (const auto& [split, rows] : splits_) {
      progress.push_back({.split = split,
                          .position_text = fmt::format("row {}", rows),
                          .backlog = split.finished ? std::optional<int64_t>(0) : std::nullopt,
                          .drained = split.finished});
    }
    return progress;
  }

  bool drained() const override { return current_ == splits_.size(); }

 private:
  struct ReadSplit {
    Split split;
    int64_t rows = 0;
  };

  void SkipFinished() {
    while (!drained() && splits_[current_].split.finished) ++current_;
  }

  const std::shared_ptr<const Scan> scan_;
  const int64_t batch_rows_;
  MemoryReservation memory_;
  std::vector<ReadSplit> splits_;
  size_t current_ = 0;
  std::unique_ptr<QueryThread> query_;
};

class JdbcSource : public Source {
 public:
  JdbcSource(Scan scan, std::vector<ScanRange> ranges)
      : scan_(std::make_shared<const Scan>(std::move(scan))), ranges_(std::move(ranges)) {}

  SourceTraits traits() const override {
    return {.identity = scan_->table.identity,
            .split_noun = "range",
            .backlog_noun = "row",
            .bounded = true,
            .resumable = false};
  }
  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(const ReadContext&) const override {
    return std::make_unique<RangeEnumerator>(scan_, ranges_);
  }
  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const override {
    return std::make_unique<RangeReader>(scan_, context);
  }

 private:
  const std::shared_ptr<const Scan> scan_;
  const std::vector<ScanRange> ranges_;
};

}  // namespace

Result<std::shared_ptr<const Source>> MakeJdbcSource(const TableContext& context,
                                                     const ScanRequest& request) {
  const Properties& options = context.table.definition.options;
  Scan scan{.columns = request.columns};
  ARROW_ASSIGN_OR_RAISE(scan.table, JdbcTable::Make(context));
  ARROW_ASSIGN_OR_RAISE(const std::string policy, options.Get(option::kFilterPolicy));
  if (policy == "always") scan.condition = request.condition;
  ARROW_ASSIGN_OR_RAISE(std::vector<ScanRange> ranges, ReadRanges(options));
  return std::make_shared<JdbcSource>(std::move(scan), std::move(ranges));
}

}  // namespace inlet::jdbc
