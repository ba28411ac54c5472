#include "connectors/hudi/source/part_reader.h"

#include <arrow/api.h>

#include <algorithm>

#include "connectors/hudi/source/gap.h"
#include "connectors/hudi/source/path_values.h"
#include "hudi/read/row_stream.h"
#include "hudi/read/slice_reader.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet::hudi::source {
namespace {

bool HasRowKinds(const Part& part) {
  return part.kind == Part::Kind::kRemovals || part.kind == Part::Kind::kRest;
}

/// Whether slices are read for only some commits.
bool FiltersByCommit(const Position& position) {
  return position.commit.empty() && !position.before.latest.empty();
}

Fields ColumnsToRead(const Scan& scan, const Position& position) {
  Fields columns;
  const auto add = [&](const std::string_view name, const Type& type) {
    if (std::ranges::count(columns, name, &Field::name) > 0) return;
    columns.push_back({std::string(name), IsMetaColumn(name) ? Type::String() : type});
  };
  for (const Field& column : scan.columns) add(column.name, column.type);
  if (FiltersByCommit(position)) add(kCommitTimeColumn, Type::String());
  if (position.parts.front().kind == Part::Kind::kRemovals || position.replays) {
    add(kRecordKeyColumn, Type::String());
  }
  return columns;
}

SliceFiles UrisOf(const Table& table, const Part& part, const KeptFiles& kept) {
  const auto uri = [&](const std::string& name) {
    return kept.contains(name) ? kept.at(name) : table.FileUri(part.partition, name);
  };
  SliceFiles files{.base = part.base.empty() ? "" : uri(part.base)};
  std::ranges::transform(part.logs, std::back_inserter(files.logs), uri);
  return files;
}

arrow::StringArray MetaColumnOf(const arrow::RecordBatch& rows, std::string_view name) {
  return arrow::StringArray(rows.GetColumnByName(std::string(name))->data());
}

Result<BatchPtr> DropEarlierCommits(const arrow::RecordBatch& rows, const Position& position) {
  const arrow::StringArray times = MetaColumnOf(rows, kCommitTimeColumn);
  std::vector<uint8_t> flags(rows.num_rows());
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    flags[row] = position.before.Has(times.GetView(row)) ? 0 : 1;
  }
  return FilterRows(rows, flags);
}

Result<BatchPtr> DropRetractions(const arrow::RecordBatch& rows) {
  std::vector<uint8_t> flags(rows.num_rows());
  std::ranges::transform(RowKindsOf(rows), flags.begin(), Adds);
  return FilterRows(rows, flags);
}

}  // namespace

PartReader::PartReader(const Scan& scan, const ReadContext& context)
    : scan_(scan),
      context_(context),
      schema_(scan.gives_deletes ? ChangeSchema(scan.columns) : ToArrow(scan.columns)) {}

void PartReader::Close() {
  stream_.reset();
  next_.reset();
  memory_.Resize(0);
}

Result<BatchPtr> PartReader::Step(const TableState& state, Position* position) {
  Result<BatchPtr> rows = Advance(state, position);
  if (rows.ok() || IsTransient(rows.status())) return rows;
  Close();
  // A file that cleaning has moved is read on from its new place.
  ARROW_ASSIGN_OR_RAISE(const KeptFiles kept, LocateFiles(state.table, position->parts.front()));
  if (std::exchange(kept_, kept) != kept) return nullptr;
  return IsGap(rows.status()) ? Status::Invalid(rows.status().message()) : rows.status();
}

Result<BatchPtr> PartReader::Advance(const TableState& state, Position* position) {
  if (stream_ == nullptr) {
    memory_.Resize(position->parts.front().logs.empty() ? 0 : context_.max_buffer_bytes());
    ARROW_ASSIGN_OR_RAISE(stream_, OpenStream(state, *position));
    ARROW_ASSIGN_OR_RAISE(next_, stream_->Next());
    rows_to_skip_ = position->rows;
  }
  BatchPtr rows = std::move(next_);
  if (rows != nullptr) {
    ARROW_ASSIGN_OR_RAISE(next_, stream_->Next());
    const int64_t skipped = std::min(rows_to_skip_, rows->num_rows());
    const int64_t count = rows->num_rows() - skipped;
    ARROW_ASSIGN_OR_RAISE(rows, ToScanRows(state, *position, rows->Slice(skipped)));
    rows_to_skip_ -= skipped;
    position->rows += count;
  }
  if (next_ == nullptr) {
    Close();
    position->parts.pop_front();
    kept_.clear();
    position->rows = 0;
  }
  return rows;
}

Result<RowStream> PartReader::OpenStream(const TableState& state, const Position& position) const {
  const Part& part = position.parts.front();
  Storage& storage = *state.table.storage;
  SliceRequest request{.columns = ColumnsToRead(scan_, position),
                       .batch_rows = context_.batch_rows,
                       .memory_bytes = context_.max_buffer_bytes()};
  // Base files can be read whatever the payload class.
  if (!part.logs.empty() && part.kind != Part::Kind::kUnmerged &&
      state.table.config.type == TableType::kMergeOnRead) {
    const Fields& stored = state.schema ? state.schema->fields() : scan_.table.columns;
    ARROW_ASSIGN_OR_RAISE(request.rule, MergeRule::ForTable(state.table.config, stored));
  }
  // Streams ask this only while they open.
  request.is_valid_instant = [&](std::string_view instant) {
    return position.through.Has(instant) && instant != position.commit &&
           state.timeline.IsCommitted(instant);
  };
  SliceFiles files = UrisOf(state.table, part, kept_);
  switch (part.kind) {
    case Part::Kind::kMerged:
      return ReadMerged(storage, std::move(files), std::move(request));
    case Part::Kind::kUnmerged:
      return ReadUnmerged(storage, std::move(files), std::move(request));
    case Part::Kind::kLeftOut:
      return ReadRemoved(
          storage, files,
          part.new_base.empty() ? "" : state.table.FileUri(part.partition, part.new_base),
          position.replays ? position.commit : "", std::move(request));
    default:
      break;
  }
  const auto which = part.kind == Part::Kind::kRemovals ? ChangePart::kRemovals : ChangePart::kRest;
  return part.is_contested ? ReadWinningChanges(storage, std::move(files), position.commit,
                                                std::move(request), which)
                           : ReadChanges(storage, std::move(files), position.commit,
                                         std::move(request), which, position.replays);
}

Result<BatchPtr> PartReader::ToScanRows(const TableState& state, const Position& position,
                                        BatchPtr rows) const {
  const Part& part = position.parts.front();
  if (FiltersByCommit(position)) {
    ARROW_ASSIGN_OR_RAISE(rows, DropEarlierCommits(*rows, position));
  }
  if (!HasRowKinds(part)) {
    const RowKind kind = part.kind == Part::Kind::kLeftOut ? RowKind::kDelete : RowKind::kInsert;
    ARROW_ASSIGN_OR_RAISE(rows, WithRowKinds(*rows, std::vector(rows->num_rows(), kind)));
  }
  if (!scan_.gives_deletes && !position.commit.empty()) {
    ARROW_ASSIGN_OR_RAISE(rows, DropRetractions(*rows));
  }
  const int64_t count = rows->num_rows();
  if (count == 0) return nullptr;

  // A batch comes from one block, so either all its rows are bare keys or none is.
  const bool may_be_bare = HasRowKinds(part) && RowKindsOf(*rows)[0] == RowKind::kDelete;
  const TableConfig& config = state.table.config;
  std::vector<ArrayPtr> columns;
  for (const Field& column : scan_.columns) {
    ArrayPtr& values = columns.emplace_back(rows->GetColumnByName(column.name));
    if (!(may_be_bare || config.drops_partition_columns) || values->null_count() < count) continue;
    ArrayPtr found;
    if (may_be_bare) {
      ARROW_ASSIGN_OR_RAISE(found,
                            KeyColumnOf(state, MetaColumnOf(*rows, kRecordKeyColumn), column));
    }
    if (found == nullptr) found = PartitionColumn(scan_, config, part.partition, column, count);
    if (found != nullptr) values = std::move(found);
  }
  if (scan_.gives_deletes) columns.push_back(rows->columns().back());
  return arrow::RecordBatch::Make(schema_, count, std::move(columns));
}

}  // namespace inlet::hudi::source
