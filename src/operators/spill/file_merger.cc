#include "operators/spill/file_merger.h"

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include "types/rows.h"
#include "types/take.h"

namespace inlet {
namespace {

/// A batch ends after this many blocks were used up, so that wide rows make short batches.
constexpr int kMostBlocksPerMergedBatch = 32;

/// A merged piece is the rows that one block adds to a batch.
struct MergedPiece {
  BatchPtr block;
  int64_t begin = 0;
  int32_t rows = 0;
};

/// Returns a row for each of `sources`, which is the next one of the piece that it names.
Result<BatchPtr> InterleavePieces(const std::vector<MergedPiece>& pieces,
                                  std::vector<int32_t> sources) {
  std::vector<BatchPtr> slices;
  std::vector<int32_t> next_rows = {0};
  for (const MergedPiece& piece : pieces) {
    slices.push_back(piece.block->Slice(piece.begin, piece.rows));
    next_rows.push_back(next_rows.back() + piece.rows);
  }
  ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, ConcatenateRows(slices));
  for (int32_t& source : sources) source = next_rows[source]++;
  return TakeRows(*rows, sources);
}

}  // namespace

FileMerger::FileMerger(SpillFiles files, std::vector<SortColumn> order)
    : order_(std::move(order)), cursors_(files.size()), winners_(2 * files.size()) {
  for (size_t index = 0; index < files.size(); ++index) {
    cursors_[index].file = std::move(files[index]);
    winners_[files.size() + index] = index;
  }
}

Result<std::unique_ptr<FileMerger>> FileMerger::Make(SpillFiles files,
                                                     std::vector<SortColumn> order) {
  std::unique_ptr<FileMerger> self(new FileMerger(std::move(files), std::move(order)));
  for (Cursor& cursor : self->cursors_) ARROW_RETURN_NOT_OK(self->LoadBlock(cursor));
  std::vector<size_t>& winners = self->winners_;
  for (size_t node = self->cursors_.size() - 1; node > 0; --node) {
    winners[node] = self->Earlier(winners[2 * node], winners[2 * node + 1]);
  }
  return self;
}

Status FileMerger::LoadBlock(Cursor& cursor) const {
  ARROW_ASSIGN_OR_RAISE(cursor.block, cursor.file->ReadBlock());
  if (!cursor.block) {
    cursor = {};
    return Status::OK();
  }
  cursor.keys = EncodeSortKeys(*cursor.block, order_);
  cursor.at = 0;
  cursor.key = cursor.keys[0];
  cursor.piece = -1;
  return Status::OK();
}

inline size_t FileMerger::Earlier(size_t left, size_t right) const {
  if (!cursors_[left].block) return right;
  if (!cursors_[right].block) return left;
  const int order = cursors_[left].key.compare(cursors_[right].key);
  return (order != 0 ? order < 0 : left < right) ? left : right;
}

Result<BatchPtr> FileMerger::Next(int64_t most) {
  std::vector<MergedPiece> pieces;
  std::vector<int32_t> sources;
  for (Cursor& cursor : cursors_) cursor.piece = -1;
  for (int blocks = 0; std::ssize(sources) < most && blocks < kMostBlocksPerMergedBatch;) {
    size_t winner = winners_[1];
    Cursor& cursor = cursors_[winner];
    if (!cursor.block) break;
    if (cursor.piece < 0) {
      cursor.piece = static_cast<int>(pieces.size());
      pieces.push_back({cursor.block, cursor.at});
    }
    ++pieces[cursor.piece].rows;
    sources.push_back(cursor.piece);
    if (++cursor.at < cursor.keys.rows) {
      cursor.key = cursor.keys[cursor.at];
    } else {
      ++blocks;
      ARROW_RETURN_NOT_OK(LoadBlock(cursor));
    }
    for (size_t node = cursors_.size() + winner; node > 1; node /= 2) {
      winners_[node / 2] = winner = Earlier(winner, winners_[node ^ 1]);
    }
  }
  if (sources.empty()) return nullptr;
  return InterleavePieces(pieces, std::move(sources));
}

int64_t FileMerger::memory_bytes() const {
  int64_t bytes = 0;
  for (const Cursor& cursor : cursors_) {
    if (!cursor.block) continue;
    bytes += arrow::util::TotalBufferSize(*cursor.block) + cursor.keys.memory_bytes();
  }
  return bytes;
}

}  // namespace inlet
