#include "hudi/read/log_entries.h"

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "hudi/read/row_stream.h"

namespace inlet::hudi {
namespace {

RowKind KindOfOperation(std::string_view operation) {
  if (operation == "D") return RowKind::kDelete;
  if (operation == "U") return RowKind::kUpdateAfter;
  return operation == "-U" ? RowKind::kUpdateBefore : RowKind::kInsert;
}

RowStream StreamOfBatches(std::vector<BatchPtr> batches) {
  auto schema = batches.front()->schema();
  return MakeRowStream(std::move(schema),
                       [batches = std::move(batches), next = size_t{0}]() mutable {
                         return next < batches.size() ? std::move(batches[next++]) : nullptr;
                       });
}

}  // namespace

Result<std::unique_ptr<LogEntries>> LogEntries::Open(Storage& storage,
                                                     std::vector<std::string> uris,
                                                     const SliceRequest& request) {
  ARROW_ASSIGN_OR_RAISE(LogScan scan,
                        LogScan::Open(storage, std::move(uris), request.is_valid_instant));
  return std::unique_ptr<LogEntries>(new LogEntries(std::move(scan), request));
}

LogEntries::LogEntries(LogScan scan, const SliceRequest& request)
    : scan_(std::move(scan)), request_(request), wide_(request.columns) {
  const bool has_operation = std::ranges::any_of(scan_.blocks(), [](const LogScan::Block& block) {
    return block.frame.Get(HeaderKey::kSchema).find(kOperationColumn) != std::string_view::npos;
  });
  if (has_operation) markers_.push_back({std::string(kOperationColumn), Type::String()});
  if (request.rule.has_deleted_flag) {
    markers_.push_back({std::string(kDeletedFlagColumn), Type::Of(TypeId::kBoolean)});
  }
  narrow_ = VersionColumns(request.rule, /*ordered=*/true);
  for (const Field& marker : markers_) {
    for (Fields* columns : {&narrow_, &wide_}) {
      if (std::ranges::count(*columns, marker.name, &Field::name) == 0) columns->push_back(marker);
    }
  }
  both_ = UniteColumns(wide_, narrow_);
}

bool LogEntries::IsDeleteBlock(size_t block) const {
  return scan_.blocks()[block].frame.type == BlockType::kDelete;
}

bool LogEntries::may_delete() const {
  return !markers_.empty() || std::ranges::any_of(scan_.blocks(), [](const LogScan::Block& block) {
    return block.frame.type == BlockType::kDelete;
  });
}

Status LogEntries::VisitVersions(int64_t cache_bytes,
                                 const std::function<Status(Versions)>& visit) {
  visited_.resize(scan_.blocks().size());
  int64_t first = 0;
  for (size_t block = 0; block < visited_.size(); ++block) {
    visited_[block].first = first;
    if (IsDeleteBlock(block)) {
      ARROW_ASSIGN_OR_RAISE(Versions versions, DeleteVersions(block, first));
      visited_[block].count = std::ssize(versions.kinds);
      ARROW_RETURN_NOT_OK(visit(std::move(versions)));
    } else {
      ARROW_RETURN_NOT_OK(VisitRows(block, &cache_bytes, visit));
    }
    first += visited_[block].count;
  }
  return Status::OK();
}

RowSet LogEntries::EntriesOf(std::string_view instant) const {
  RowSet entries;
  for (size_t block = 0; block < visited_.size(); ++block) {
    if (scan_.blocks()[block].frame.instant() != instant) continue;
    for (int64_t row = 0; row < visited_[block].count; ++row)
      entries.Add(visited_[block].first + row);
  }
  return entries;
}

Status LogEntries::VisitRows(size_t block, int64_t* cache_bytes,
                             const std::function<Status(Versions)>& visit) {
  Visited& visited = visited_[block];
  const LogScan::Block& scanned = scan_.blocks()[block];
  const bool caching = both_ && visited.cached.empty() && scanned.frame.content_size < *cache_bytes;
  ARROW_ASSIGN_OR_RAISE(const RowStream stream, OpenBlock(block, caching ? *both_ : narrow_));
  visited.count = 0;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, stream->Next());
    if (rows == nullptr) return Status::OK();
    Result<Versions> versions = VersionsOf(*rows, request_.rule, /*ordered=*/true,
                                           VersionKind::kLogRow, visited.first + visited.count);
    if (!versions.ok()) return WithContext(versions.status(), scan_.uri(scanned));
    if (!markers_.empty()) {
      std::ranges::transform(KindsOf(*rows), versions->kinds.begin(), [&](RowKind kind) {
        return Deletes(kind, request_.rule) ? VersionKind::kDeletedRow : VersionKind::kLogRow;
      });
    }
    visited.count += rows->num_rows();
    ARROW_RETURN_NOT_OK(visit(versions.MoveValueUnsafe()));
    if (!caching) continue;
    *cache_bytes -= arrow::util::TotalBufferSize(*rows);
    visited.cached.push_back(rows);
    if (*cache_bytes < 0) visited.cached.clear();
  }
}

Result<DeletedKeys> LogEntries::ReadDeletes(size_t block) {
  const LogScan::Block& scanned = scan_.blocks()[block];
  const Fields& ordering = request_.rule.ordering;
  if (ordering.size() > 1) {
    return Error("{} has a delete block, which is not supported with several ordering columns",
                 scan_.uri(scanned));
  }
  ARROW_ASSIGN_OR_RAISE(const LogFileReader* reader, scan_.ReaderOf(scanned));
  return reader->ReadDeletes(scanned.frame,
                             ordering.empty() ? std::nullopt : std::optional(ordering[0]));
}

Result<Versions> LogEntries::DeleteVersions(size_t block, int64_t first) {
  ARROW_ASSIGN_OR_RAISE(const DeletedKeys deleted, ReadDeletes(block));
  Versions versions{.keys = std::static_pointer_cast<arrow::BinaryArray>(deleted.keys),
                    .kinds = std::vector(deleted.keys->length(), VersionKind::kPlainDelete),
                    .first = first};
  if (deleted.ordering == nullptr) return versions;
  ARROW_ASSIGN_OR_RAISE(versions.ordering, EncodeOrdering({deleted.ordering}));
  for (int64_t row = 0; row < deleted.ordering->length(); ++row) {
    if (deleted.ordering->IsValid(row)) versions.kinds[row] = VersionKind::kOrderedDelete;
  }
  return versions;
}

Result<RowStream> LogEntries::OpenBlock(size_t block, const Fields& columns) {
  if (block < visited_.size() && !visited_[block].cached.empty()) {
    return StreamOfBatches(visited_[block].cached);
  }
  const LogScan::Block& scanned = scan_.blocks()[block];
  ARROW_ASSIGN_OR_RAISE(const LogFileReader* reader, scan_.ReaderOf(scanned));
  return reader->ReadRows(scanned.frame, columns, request_.batch_rows);
}

Result<RowStream> LogEntries::OpenDeletes(size_t block) {
  ARROW_ASSIGN_OR_RAISE(const DeletedKeys deleted, ReadDeletes(block));
  const arrow::StringScalar instant(std::string(scan_.blocks()[block].frame.instant()));
  const auto schema = ToArrow(request_.columns);
  const auto next = [=, batch_rows = request_.batch_rows,
                     done = int64_t{0}]() mutable -> Result<BatchPtr> {
    const int64_t count = std::min(batch_rows, deleted.keys->length() - done);
    if (count == 0) return nullptr;
    std::vector<ArrayPtr> columns;
    for (const auto& field : schema->fields()) {
      ArrayPtr& column = columns.emplace_back();
      if (field->name() == kRecordKeyColumn) {
        column = deleted.keys->Slice(done, count);
      } else if (field->name() == kPartitionPathColumn) {
        column = deleted.partition_paths->Slice(done, count);
      } else if (field->name() == kCommitTimeColumn) {
        ARROW_ASSIGN_OR_RAISE(column, arrow::MakeArrayFromScalar(instant, count));
      } else {
        ARROW_ASSIGN_OR_RAISE(column, arrow::MakeArrayOfNull(field->type(), count));
      }
    }
    done += count;
    return arrow::RecordBatch::Make(schema, count, std::move(columns));
  };
  return MakeRowStream(schema, next);
}

std::vector<RowKind> LogEntries::KindsOf(const arrow::RecordBatch& rows) const {
  std::vector kinds(rows.num_rows(), RowKind::kInsert);
  for (const Field& marker : markers_) {
    const ArrayPtr column = rows.GetColumnByName(marker.name);
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      if (column->IsNull(row)) continue;
      if (column->type_id() == arrow::Type::STRING) {
        kinds[row] = KindOfOperation(static_cast<const arrow::StringArray&>(*column).GetView(row));
      } else if (column->type_id() == arrow::Type::BOOL &&
                 static_cast<const arrow::BooleanArray&>(*column).Value(row)) {
        kinds[row] = RowKind::kDelete;
      }
    }
  }
  return kinds;
}

Result<std::optional<LogEntries::Batch>> LogEntries::Next(const Wants& wants,
                                                          bool with_delete_blocks) {
  while (true) {
    ARROW_RETURN_NOT_OK(CheckNotStopped(request_.stop));
    if (stream_ != nullptr) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, stream_->Next());
      if (rows != nullptr) {
        return Batch{.rows = rows,
                     .kinds = IsDeleteBlock(next_block_ - 1)
                                  ? std::vector(rows->num_rows(), RowKind::kDelete)
                                  : KindsOf(*rows),
                     .first = std::exchange(next_number_, next_number_ + rows->num_rows())};
      }
      stream_.reset();
    }
    if (next_block_ == scan_.blocks().size()) return std::nullopt;
    const size_t block = next_block_++;
    if (IsDeleteBlock(block) && !with_delete_blocks) continue;
    if (!wants || wants(visited_[block].first, visited_[block].count)) {
      ARROW_ASSIGN_OR_RAISE(stream_,
                            IsDeleteBlock(block) ? OpenDeletes(block) : OpenBlock(block, wide_));
    }
    if (visited_.empty()) continue;
    next_number_ = visited_[block].first;
    visited_[block].cached.clear();
  }
}

}  // namespace inlet::hudi
