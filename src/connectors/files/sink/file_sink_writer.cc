#include "connectors/files/sink/file_sink_writer.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/memory_budget.h"
#include "base/text.h"
#include "connectors/files/sink/partition_files.h"
#include "connectors/files/sink/partition_grouper.h"
#include "connectors/files/sink/partition_sorter.h"
#include "connectors/files/sink/row_check.h"
#include "runtime/api/abilities/spilling.h"
#include "runtime/api/abilities/status_report.h"

namespace inlet::files {
namespace {

// Average rows to a slice: enough to go to a file as they are, and enough to stop gathering.
constexpr int64_t kShortestSlice = 256;
constexpr int64_t kFullSlice = 2048;
constexpr int64_t kMaxGatheredBytes = int64_t{16} << 20;
constexpr size_t kMaxPartitionsPerCheckpoint = 50'000;

std::shared_ptr<arrow::Schema> FileSchema(const SinkConfig& config) {
  arrow::FieldVector fields = ToArrow(config.table.data_columns)->fields();
  if (config.changelog) {
    fields.push_back(arrow::field(std::string(kRowKindColumn), arrow::int8()));
  }
  return arrow::schema(std::move(fields));
}

class FileSinkWriter : public SinkWriter, public SupportsSpilling, public SupportsStatusReport {
 public:
  FileSinkWriter(std::shared_ptr<const SinkConfig> config, const WriteContext& context)
      : config_(std::move(config)),
        schema_(FileSchema(*config_)),
        sorter_memory_(context.memory, MemoryReservation::Kind::kSpillable),
        check_(*config_),
        grouper_(*config_),
        files_(*config_, context) {}

  Status Check(const BatchPtr& batch) override {
    return check_.Check(*batch, *FileColumns(*batch));
  }

  Status Write(const BatchPtr& batch) override {
    if (batch->num_rows() == 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::span<const PartitionRun> runs, grouper_.Group(*batch));
    ARROW_RETURN_NOT_OK(CheckPartitionCount());
    BatchPtr rows = FileColumns(*batch);
    const int64_t slices = sorter_.partitions() + std::ssize(runs);
    if (sorter_.rows() + rows->num_rows() >= slices * kShortestSlice &&
        rows->num_rows() >= std::ssize(runs) * kShortestSlice) {
      ARROW_RETURN_NOT_OK(DrainSorter());
      return WriteRuns(*rows, runs);
    }
    sorter_.Add(std::move(rows), runs);
    sorter_memory_.Resize(sorter_.bytes());
    const int64_t max_bytes = std::min(kMaxGatheredBytes, sorter_memory_.allowance() / 8);
    const bool is_full =
        sorter_.bytes() >= max_bytes || sorter_.rows() >= sorter_.partitions() * kFullSlice;
    return is_full ? DrainSorter() : Status::OK();
  }

  Result<Json> Flush(const Barrier&) override {
    ARROW_RETURN_NOT_OK(DrainSorter());
    ARROW_ASSIGN_OR_RAISE(std::vector<std::vector<StagedFile>> files, files_.Finish());
    std::vector<FlushedPartition> flushed;
    for (uint32_t partition = 0; partition < files.size(); ++partition) {
      flushed.push_back({grouper_.values(partition), std::move(files[partition])});
    }
    grouper_.Clear();
    return FlushedToJson(flushed);
  }

  Status SpillExcess() override {
    if (sorter_memory_.bytes() > sorter_memory_.allowance()) ARROW_RETURN_NOT_OK(DrainSorter());
    return files_.SpillExcess();
  }

  StatusReport ReportStatus() const override {
    constexpr size_t kMostShown = 24;
    StatusReport report;
    if (!config_->table.is_partitioned()) return report;
    for (size_t i = grouper_.size() - std::min(grouper_.size(), kMostShown); i < grouper_.size();
         ++i) {
      report.open_partitions.push_back(config_->table.PartitionName(grouper_.values(i)));
    }
    return report;
  }

 private:
  Status CheckPartitionCount() const {
    if (grouper_.size() <= kMaxPartitionsPerCheckpoint) return Status::OK();
    const FileTable& table = config_->table;
    return Error(
        "table {} got rows for more than {} in one checkpoint, such as {}; check that the query's "
        "columns are in the table's order, and that no partition key is close to unique",
        table.name.ToString(), Count(kMaxPartitionsPerCheckpoint, "partition"),
        Excerpt(table.PartitionName(grouper_.values(0))));
  }

  BatchPtr FileColumns(const arrow::RecordBatch& batch) const {
    std::vector<ArrayPtr> columns;
    for (const int index : config_->data_indices) columns.push_back(batch.column(index));
    if (config_->changelog) columns.push_back(batch.column(batch.num_columns() - 1));
    return arrow::RecordBatch::Make(schema_, batch.num_rows(), std::move(columns));
  }

  Status WriteRuns(const arrow::RecordBatch& rows, std::span<const PartitionRun> runs) {
    if (runs.size() == 1) return files_.Write(runs.front().partition, rows);
    int64_t begin = 0;
    for (const PartitionRun& run : runs) {
      ARROW_RETURN_NOT_OK(files_.Write(run.partition, *rows.Slice(begin, run.length)));
      begin += run.length;
    }
    return Status::OK();
  }

  Status DrainSorter() {
    sorter_memory_.Resize(0);
    return sorter_.Drain([this](uint32_t partition, const arrow::RecordBatch& rows) {
      return files_.Write(partition, rows);
    });
  }

  std::shared_ptr<const SinkConfig> config_;
  std::shared_ptr<arrow::Schema> schema_;
  MemoryReservation sorter_memory_;
  RowCheck check_;
  PartitionGrouper grouper_;
  PartitionSorter sorter_;
  PartitionFiles files_;
};

}  // namespace

std::unique_ptr<SinkWriter> MakeFileSinkWriter(std::shared_ptr<const SinkConfig> config,
                                               const WriteContext& context) {
  return std::make_unique<FileSinkWriter>(std::move(config), context);
}

}  // namespace inlet::files
