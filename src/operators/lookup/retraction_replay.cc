#include "operators/lookup/retraction_replay.h"

#include <arrow/array.h>

#include "operators/keyed/keyed_operator.h"
#include "operators/lookup/lookup_join.h"

namespace inlet {
namespace {

class RetractionReplay : public KeyedOperator {
 public:
  RetractionReplay(const KeyedInput& spec, const OperatorContext& context)
      : KeyedOperator(context, {spec}, spec.columns, {.is_changelog = true}),
        given_(state().OpenMaps('g', input().ttl)),
        sequence_(state().OpenCounter("rows")) {}

 private:
  void Apply(int64_t row) override {
    const auto& places =
        static_cast<const arrow::Int8Array&>(*rows().batch().columns()[input().columns.size() - 1]);
    const MatchPlace place{places.Value(row)};
    const RowKind kind = rows().kind(row);
    if (Adds(kind)) {
      entry_.assign(1, static_cast<char>(place));
      if (place != MatchPlace::kNoMatch) entry_ += rows().encoded(row);
      given_.Put(rows().key(row), OrderedBytes(++sequence_), entry_);
    } else if (place != MatchPlace::kFurther) {
      has_replayed_ = Replay(rows().key(row), kind);
    }
    // For a row from before this state, or one that has expired, the new lookup is the best guess.
    if (place != MatchPlace::kNoMatch && (Adds(kind) || !has_replayed_))
      Emit(kind, rows().encoded(row));
  }

  /// Takes back the rows that the earliest copy of a left row gave. Returns false if there is none.
  bool Replay(StateKey key, RowKind kind) {
    MapTable::Cursor at = given_.Seek(key);
    if (!at.valid()) return false;
    do {
      if (PlaceOf(at) != MatchPlace::kNoMatch) Emit(kind, at.value().substr(1));
      given_.Erase(key, at.key());
      at.Next();
    } while (at.valid() && PlaceOf(at) == MatchPlace::kFurther);
    return true;
  }

  static MatchPlace PlaceOf(const MapTable::Cursor& at) {
    return static_cast<MatchPlace>(at.value().front());
  }

  /// The rows are in the order of their arrival, each after its MatchPlace.
  MapTable& given_;
  int64_t& sequence_;
  std::string entry_;
  bool has_replayed_ = false;
};

}  // namespace

OperatorFactory MakeRetractionReplay(KeyedInput input) {
  return FactoryOf<RetractionReplay>(std::move(input));
}

}  // namespace inlet
