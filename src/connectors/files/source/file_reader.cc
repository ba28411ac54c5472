#include <arrow/api.h>

#include <algorithm>
#include <limits>

#include "connectors/files/partition_values.h"
#include "connectors/files/source/file_scan.h"
#include "connectors/files/source/file_split.h"
#include "runtime/api/abilities/ledger.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

std::shared_ptr<arrow::Scalar> MetadataValue(std::string_view key, const FileInfo& file) {
  if (key == "file.path") return arrow::MakeScalar(std::string(SplitUri(file.uri).path));
  if (key == "file.name") return arrow::MakeScalar(std::string(BaseName(file.uri)));
  if (key == "file.size") return arrow::MakeScalar(file.size);
  return std::make_shared<arrow::TimestampScalar>(file.modified_millis * 1000,
                                                  ToArrow(Type::TimestampLtz(3)));
}

/// Adds to a file's rows the columns that it does not hold: partition values and metadata.
class RowAssembler {
 public:
  static Result<RowAssembler> Make(const FileScan& scan, const FileSplit& split) {
    const FileTable& table = scan.table;
    if (split.partition.size() != table.partition_columns.size()) {
      return Error(
          "table {} has other partition keys than when the job began; start over with "
          "--fresh",
          table.name.ToString());
    }
    ARROW_ASSIGN_OR_RAISE(const BatchPtr keys, ParsePartitionValues(table, {split.partition}));
    RowAssembler assembler;
    for (const Field& field : scan.request.columns) {
      std::shared_ptr<arrow::Scalar> value;
      if (const ArrayPtr key = keys->GetColumnByName(field.name)) {
        ARROW_ASSIGN_OR_RAISE(value, key->GetScalar(0));
      } else {
        assembler.file_columns_.push_back(field);
      }
      assembler.Add(field.name, ToArrow(field.type), value);
    }
    for (const std::string& key : scan.request.metadata) {
      const std::shared_ptr<arrow::Scalar> value = MetadataValue(key, split.file);
      assembler.Add(key, value->type, value);
    }
    if (table.format->is_changelog()) {
      assembler.Add(std::string(kRowKindColumn), arrow::int8(), nullptr);
    }
    assembler.schema_ = arrow::schema(assembler.fields_);
    return assembler;
  }

  const Fields& file_columns() const { return file_columns_; }

  Result<BatchPtr> Assemble(const arrow::RecordBatch& rows) {
    std::vector<ArrayPtr> columns;
    int next_in_file = 0;
    for (Constant& constant : constants_) {
      if (constant.value == nullptr) {
        columns.push_back(rows.column(next_in_file++));
        continue;
      }
      if (constant.repeated == nullptr || constant.repeated->length() < rows.num_rows()) {
        ARROW_ASSIGN_OR_RAISE(constant.repeated,
                              arrow::MakeArrayFromScalar(*constant.value, rows.num_rows()));
      }
      columns.push_back(constant.repeated->Slice(0, rows.num_rows()));
    }
    return arrow::RecordBatch::Make(schema_, rows.num_rows(), std::move(columns));
  }

 private:
  struct Constant {
    /// Null for a column that the file holds.
    std::shared_ptr<arrow::Scalar> value;
    ArrayPtr repeated;
  };

  void Add(std::string name, std::shared_ptr<arrow::DataType> type,
           std::shared_ptr<arrow::Scalar> value) {
    fields_.push_back(arrow::field(std::move(name), std::move(type)));
    constants_.push_back({.value = std::move(value)});
  }

  Fields file_columns_;
  arrow::FieldVector fields_;
  std::vector<Constant> constants_;
  std::shared_ptr<arrow::Schema> schema_;
};

/// Reads its splits one after another, with one file open.
class FileSourceReader : public SourceReader, public SupportsForgetting {
 public:
  FileSourceReader(std::shared_ptr<const FileScan> scan, const ReadContext& context)
      : scan_(std::move(scan)), context_(context) {}

  Status AddSplits(const std::vector<Split>& splits) override {
    for (const Split& split : splits) {
      ARROW_ASSIGN_OR_RAISE(FileSplit range, FileSplit::Parse(split));
      entries_.push_back({.id = split.id, .range = std::move(range), .finished = split.finished});
    }
    SkipFinished();
    return Status::OK();
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!drained()) {
      Entry& entry = entries_[current_];
      Result<DecodedBatch> decoded = ReadFrom(&entry);
      if (!decoded.ok()) return ExplainFailure(decoded.status(), entry.range.file);
      if (decoded->rows != nullptr) return SplitBatch{entry.id, *std::move(decoded)};
      entry.finished = true;
      reader_.reset();
      SkipFinished();
      if (std::chrono::steady_clock::now() > deadline) break;
    }
    return std::nullopt;
  }

  std::vector<SplitProgress> Progress() override {
    std::vector<SplitProgress> progress;
    progress.reserve(entries_.size());
    for (const Entry& entry : entries_) {
      const int64_t total = entry.range.range_bytes();
      const bool is_open = reader_ != nullptr && progress.size() == current_;
      // Until its end is seen, a file has a backlog, and so is never idle.
      const int64_t left =
          entry.finished ? 0 : std::max<int64_t>(1, is_open ? reader_->remaining_bytes() : total);
      progress.push_back(
          {.split = {.id = entry.id, .position = entry.range.ToJson(), .finished = entry.finished},
           .position_text = fmt::format("{} of {}", FormatBytes(std::max<int64_t>(0, total - left)),
                                        FormatBytes(total)),
           .backlog = left,
           .drained = entry.finished});
    }
    return progress;
  }

  bool drained() const override { return current_ == entries_.size(); }

  Result<std::optional<RejectedRecord>> Trace(int64_t row) override { return reader_->Trace(row); }

  std::vector<std::string> ForgetFinished() override {
    std::vector<std::string> ids;
    if (!scan_->is_hive_stream()) return ids;
    const auto end = entries_.begin() + static_cast<ptrdiff_t>(std::exchange(current_, 0));
    std::ranges::transform(entries_.begin(), end, std::back_inserter(ids), &Entry::id);
    entries_.erase(entries_.begin(), end);
    return ids;
  }

 private:
  struct Entry {
    std::string id;
    FileSplit range;
    bool finished = false;
  };

  void SkipFinished() {
    while (!drained() && entries_[current_].finished) ++current_;
  }

  // Null rows at the end of the split.
  Result<DecodedBatch> ReadFrom(Entry* entry) {
    FileSplit& range = entry->range;
    if (reader_ == nullptr) {
      ARROW_ASSIGN_OR_RAISE(range.file,
                            CheckFile(*scan_->table.storage, range.file, range.position != 0));
      if (range.range_bytes() == 0) return DecodedBatch();
      ARROW_RETURN_NOT_OK(NameFile(Open(range), range));
    }
    Result<DecodedBatch> decoded = reader_->Next();
    ARROW_RETURN_NOT_OK(NameFile(decoded.status(), range));
    if (decoded->rows == nullptr) return decoded;
    ARROW_ASSIGN_OR_RAISE(decoded->rows, assembler_->Assemble(*decoded->rows));
    range.position = reader_->position();
    return decoded;
  }

  Status Open(const FileSplit& range) {
    const FileTable& table = scan_->table;
    std::shared_ptr<const Format> format = table.format;
    if (range.storage) {
      ARROW_ASSIGN_OR_RAISE(format, MakeHiveFormat(*range.storage, table.options));
    }
    ARROW_ASSIGN_OR_RAISE(assembler_, RowAssembler::Make(*scan_, range));
    ARROW_ASSIGN_OR_RAISE(auto file, table.storage->Open(range.file.uri));
    const FileRange part{.uri = range.file.uri,
                         .begin = range.begin,
                         .end = range.end.value_or(std::numeric_limits<int64_t>::max()),
                         .position = range.position,
                         .batch_rows = context_.batch_rows,
                         .keeps_records = context_.keeps_records};
    return format->OpenReader(std::move(file), part, table.data_columns, assembler_->file_columns())
        .Value(&reader_);
  }

  // INSERT OVERWRITE of a dimension is routine, so it must not stop the job that looks it up.
  Status ExplainFailure(const Status& failure, const FileInfo& file) const {
    if (!scan_->is_lookup || CheckFile(*scan_->table.storage, file, /*started=*/true).ok()) {
      return failure;
    }
    return TransientError("{} was replaced while table {} was being loaded", file.uri,
                          scan_->table.name.ToString());
  }

  static Status NameFile(const Status& status, const FileSplit& range) {
    if (status.ok() || status.message().find(range.file.uri) != std::string::npos) return status;
    return WithContext(status, "reading " + range.file.uri);
  }

  std::shared_ptr<const FileScan> scan_;
  ReadContext context_;
  std::vector<Entry> entries_;
  /// The first entry that is not finished.
  size_t current_ = 0;
  std::unique_ptr<FileReader> reader_;
  std::optional<RowAssembler> assembler_;
};

}  // namespace

std::unique_ptr<SourceReader> MakeFileReader(std::shared_ptr<const FileScan> scan,
                                             const ReadContext& context) {
  return std::make_unique<FileSourceReader>(std::move(scan), context);
}

}  // namespace inlet::files
