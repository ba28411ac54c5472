// A Top-N of inserts stores only the kept rows. One of changes stores all, since any may move up.
// As in Flink, a result with ranks or an offset updates each rank whose row changes.
#include "operators/rank/ranked_rows.h"

namespace inlet {
namespace {

class TopN : public KeyedOperator {
 public:
  TopN(RankSpec spec, const OperatorContext& context)
      : KeyedOperator(context, {spec.input}, spec.OutputColumns(), spec.output),
        spec_(std::move(spec)),
        ranked_(spec_, state()),
        updates_ranks_(spec_.gives_rank || spec_.first > 1) {}

 private:
  void BeginBatch() override { ranked_.BeginBatch(rows()); }

  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    if (!Adds(rows().kind(row))) {
      const std::optional<MapTable::Cursor> found = ranked_.Find(rows(), row);
      if (!found) return;
      ranked_.Erase(key, found->key());
      return EmitRemoval(key, found->key(), RankedRows::RowAt(*found));
    }
    const std::string_view place = ranked_.PlaceOf(row);
    if (input().is_changelog) {
      ranked_.Put(rows(), row, place);
      return EmitInsertion(key, place, std::nullopt);
    }
    const RankedRows::Admission admission = ranked_.Admit(rows(), row, place);
    if (!admission.is_admitted) return;
    if (updates_ranks_) return EmitInsertion(key, place, admission.evicted);
    const bool updates = admission.evicted && spec_.last == 1;
    if (admission.evicted)
      Emit(updates ? RowKind::kUpdateBefore : RowKind::kDelete, *admission.evicted);
    Emit(updates ? RowKind::kUpdateAfter : RowKind::kInsert, rows().encoded(row));
  }

  void EmitAt(int64_t rank, RowKind kind, std::string_view row) {
    if (rank < spec_.first) return;
    rank_.clear();
    if (spec_.gives_rank) AppendKeyValue(rank, &rank_);
    Emit(kind, row, rank_);
  }

  /// Gives the change of the row at one rank. Either may be missing.
  void EmitUpdate(int64_t rank, std::optional<std::string_view> before,
                  std::optional<std::string_view> after) {
    if (before) EmitAt(rank, after ? RowKind::kUpdateBefore : RowKind::kDelete, *before);
    if (after) EmitAt(rank, before ? RowKind::kUpdateAfter : RowKind::kInsert, *after);
  }

  /// Moves the cursor to the first row from `place` on, and returns its rank. It gives up past the
  /// last rank.
  int64_t Advance(MapTable::Cursor& at, std::string_view place) const {
    int64_t rank = 1;
    for (; rank <= spec_.last && at.valid() && at.key() < place; at.Next()) ++rank;
    return rank;
  }

  /// The row at `place` is stored already, and `evicted` has left the end of the stored rows.
  void EmitInsertion(StateKey key, std::string_view place,
                     const std::optional<std::string>& evicted) {
    MapTable::Cursor at = ranked_.First(key);
    int64_t rank = Advance(at, place);
    if (rank > spec_.last || !at.valid()) return;
    moved_ = RankedRows::RowAt(at);
    for (at.Next(); rank <= spec_.last && at.valid(); ++rank, at.Next()) {
      if (updates_ranks_) {
        EmitUpdate(rank, RankedRows::RowAt(at), moved_);
        moved_ = RankedRows::RowAt(at);
      } else if (rank == spec_.last) {
        Emit(RowKind::kDelete, RankedRows::RowAt(at));
      }
    }
    if (!updates_ranks_) return Emit(RowKind::kInsert, moved_);
    if (rank <= spec_.last) EmitUpdate(rank, evicted, moved_);
  }

  /// The row at `place` has been erased already.
  void EmitRemoval(StateKey key, std::string_view place, std::string_view row) {
    MapTable::Cursor at = ranked_.First(key);
    int64_t rank = Advance(at, place);
    if (rank > spec_.last) return;
    if (!updates_ranks_) Emit(RowKind::kDelete, row);
    moved_ = row;
    for (; rank <= spec_.last && at.valid(); ++rank, at.Next()) {
      if (updates_ranks_) {
        EmitUpdate(rank, moved_, RankedRows::RowAt(at));
        moved_ = RankedRows::RowAt(at);
      } else if (rank == spec_.last) {
        Emit(RowKind::kInsert, RankedRows::RowAt(at));
      }
    }
    if (updates_ranks_ && rank <= spec_.last) EmitUpdate(rank, moved_, std::nullopt);
  }

  const RankSpec spec_;
  RankedRows ranked_;
  const bool updates_ranks_;
  std::string moved_;
  std::string rank_;
};

}  // namespace

OperatorFactory MakeTopN(RankSpec spec) { return FactoryOf<TopN>(std::move(spec)); }

}  // namespace inlet
