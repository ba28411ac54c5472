// Only tests include this.
#pragma once

#include <arrow/api.h>

#include <optional>
#include <string>
#include <vector>

#include "base/testing.h"
#include "hudi/files/log_file.h"
#include "hudi/read/compaction.h"
#include "hudi/services/table_services.h"
#include "hudi/timeline/file_names.h"
#include "hudi/write/table_writer.h"
#include "storage/local_storage.h"
#include "storage/uri.h"
#include "types/value_text.h"

namespace inlet::hudi {

struct TestRow {
  std::string id;
  std::optional<int64_t> ts;
  std::string part = "a";
  std::string value{};
  RowKind kind = RowKind::kInsert;
};

/// A WrittenTable is a local table of TestRows with a writer, and the commit protocol around them.
/// Compactions are planned at every second commit, and run only when Compact is called.
class WrittenTable {
 public:
  explicit WrittenTable(TableType type, const std::function<void(WriteConfig&)>& adjust = nullptr,
                        bool changelog = false) {
    config.declared = {{"id", Type::String()},
                       {"ts", Type::Of(TypeId::kBigInt)},
                       {"part", Type::String()},
                       {"value", Type::String()}};
    config.schema = Must(TableSchema::Derive(config.declared, "t")).WithOperation(changelog);
    config.keys = {.key_fields = {"id"}, .partition_fields = {"part"}, .ordering_field = "ts"};
    config.staging_uri = "file:" + directory_.path() + "/staging";
    if (adjust) adjust(config);
    TableConfig table = config.table.config;
    table.name = "t";
    table.type = type;
    table.key_fields = config.keys.key_fields;
    table.partition_fields = config.keys.partition_fields;
    table.ordering_field = config.keys.ordering_field;
    table.payload_class =
        std::string("org.apache.hudi.common.model.") +
        (config.overwrites_stored ? "OverwriteWithLatestAvroPayload" : "EventTimeAvroPayload");
    config.table = Must(CreateTable(storage_.get(), "file:" + directory_.path() + "/t", table));
    services_.emplace(
        Must(TableServices::Open(config.table, {.compaction = {.delta_commits = 2}})));
    Require(Restart());
  }

  /// Makes a new writer from `config`.
  Status Restart() {
    ++config.attempt;
    return TableWriter::Open(config).Value(&writer_);
  }

  Status Write(const std::vector<TestRow>& rows) {
    arrow::StringBuilder ids;
    arrow::Int64Builder times;
    arrow::StringBuilder parts;
    arrow::StringBuilder values;
    arrow::Int8Builder kinds;
    for (const TestRow& row : rows) {
      Require(ids.Append(row.id) & times.AppendOrNull(row.ts) & parts.Append(row.part) &
              values.Append(row.value) & kinds.Append(static_cast<int8_t>(row.kind)));
    }
    Fields fields = config.declared;
    fields.push_back({std::string(kRowKindColumn), Type::Of(TypeId::kTinyInt)});
    return writer_->Write(
        arrow::RecordBatch::Make(ToArrow(fields), std::ssize(rows),
                                 {Must(ids.Finish()), Must(times.Finish()), Must(parts.Finish()),
                                  Must(values.Finish()), Must(kinds.Finish())}));
  }

  std::vector<WriteStat> Commit(const std::vector<TestRow>& rows = {}) {
    Require(Write(rows));
    const std::string instant = services_->NextInstant(now_ += 1'000);
    const std::vector<WriteStat> stats = Must(writer_->Flush(instant));
    const Action action = config.table.write_action();
    if (!stats.empty()) PublishCommit({instant, action, {.operation = "UPSERT", .stats = stats}});
    return stats;
  }

  /// Runs the oldest pending compaction, if there is one.
  void Compact() {
    if (services_->pending_compactions().empty()) return;
    const CompactionPlan plan = services_->pending_compactions().begin()->second;
    CommitMetadata metadata{.operation = "COMPACT", .compacted = true};
    for (const CompactionOperation& operation : plan.operations) {
      const auto uri = [&](const std::string& name) {
        return name.empty() ? "" : config.table.FileUri(operation.partition, name);
      };
      CompactionTask task{
          .partition_path = operation.partition,
          .file_id = operation.file_id,
          .base_instant = operation.base_instant,
          .files = {.base = uri(operation.base_file)},
          .output_uri =
              JoinUri(config.staging_uri, BaseFileName(operation.file_id, "0-1-0", plan.instant)),
          .schema = config.schema,
          .rule = Rule()};
      for (const std::string& log : operation.log_files) task.files.logs.push_back(uri(log));
      metadata.stats.push_back(Must(CompactSlice(*storage_, task)));
      metadata.stats.back().staged_uri = task.output_uri;
    }
    PublishCommit({plan.instant, Action::kCompaction, metadata});
  }

  /// Returns the slices of a new listing.
  std::vector<FileSlice> Slices() const {
    return Must(FileView::Load(config.table, Must(Timeline::Load(config.table)))).Snapshot();
  }

  /// Returns the snapshot, sorted, each row as `id ts partition value`.
  std::vector<std::string> Rows() const {
    const Fields columns = {config.declared[0],
                            config.declared[1],
                            {std::string(kPartitionPathColumn), Type::String()},
                            config.declared[3]};
    std::vector<std::string> lines;
    for (const FileSlice& slice : Slices()) {
      Show(Must(ReadMerged(*storage_, FilesOf(config.table, slice),
                           {.columns = columns, .rule = Rule()})),
           columns, &lines);
    }
    std::ranges::sort(lines);
    return lines;
  }

  /// Returns the rows of a committed base file or log, each as `operation id ts`.
  std::vector<std::string> Operations(const WriteStat& stat) const {
    const Fields columns = {
        {std::string(kOperationColumn), Type::String()}, config.declared[0], config.declared[1]};
    const std::string uri = JoinUri(config.table.uri, stat.path);
    std::vector<std::string> lines;
    if (uri.ends_with(".parquet")) {
      Show(Must(ReadBaseFile(*storage_, uri, columns)), columns, &lines);
      return lines;
    }
    const auto log = Must(LogFileReader::Open(*storage_, uri));
    while (const std::optional<LogBlock> block = Must(log->Next())) {
      Show(Must(log->ReadRows(*block, columns)), columns, &lines);
    }
    return lines;
  }

  WriteConfig config;

 private:
  static void Require(const Status& status) {
    if (!status.ok()) throw std::runtime_error(status.message());
  }

  static void Show(const RowStream& stream, const Fields& columns,
                   std::vector<std::string>* lines) {
    while (const BatchPtr rows = Must(stream->Next())) {
      for (int64_t row = 0; row < rows->num_rows(); ++row) {
        std::string& line = lines->emplace_back();
        for (int i = 0; i < std::ssize(columns); ++i) {
          const std::string text = ValueText(*rows->column(i), row, columns[i].type);
          line += line.empty() || text.empty() ? text : " " + text;
        }
      }
    }
  }

  MergeRule Rule() const {
    return Must(MergeRule::ForTable(config.table.config, config.schema.fields()));
  }

  void PublishCommit(const hudi::Commit& commit) {
    const Publication publication = Must(services_->Prepare({commit}, config.staging_uri, now_));
    Require(Publish(config.table, publication));
    writer_->ApplyPublication(publication);
  }

  TemporaryDirectory directory_;
  std::shared_ptr<Storage> storage_ = MakeLocalStorage();
  std::optional<TableServices> services_;
  std::unique_ptr<TableWriter> writer_;
  int64_t now_ = 1'700'000'000'000;
};

}  // namespace inlet::hudi
