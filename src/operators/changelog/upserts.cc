#include "operators/changelog/upserts.h"

#include "operators/keyed/updating_operator.h"

namespace inlet {
namespace {

struct NormalizeSpec {
  KeyedInput input;
  ChangeOutput output;
};

class ChangelogNormalize : public UpdatingOperator {
 public:
  ChangelogNormalize(const NormalizeSpec& spec, const OperatorContext& context)
      : UpdatingOperator(context, spec.input, spec.input.columns, spec.output),
        latest_(state().OpenRecords('n', input().ttl)) {}

 private:
  void Apply(int64_t row) override {
    const RowKind kind = rows().kind(row);
    if (kind == RowKind::kUpdateBefore) return;
    const StateKey key = rows().key(row);
    const Row after = Adds(kind) ? Row(rows().encoded(row)) : std::nullopt;
    Change(key.bytes, latest_.Get(key), after);
    if (after) {
      latest_.Put(key, *after);
    } else {
      latest_.Erase(key);
    }
  }

  RecordTable& latest_;
};

class UpsertMaterialize : public KeyedOperator {
 public:
  UpsertMaterialize(const KeyedInput& spec, const OperatorContext& context)
      : KeyedOperator(context, {spec}, spec.columns, {.is_changelog = true}),
        standing_(state().OpenMaps('m', input().ttl)),
        sequence_(state().OpenCounter("rows")) {}

 private:
  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    if (Adds(rows().kind(row))) {
      Emit(standing_.Last(key) ? RowKind::kUpdateAfter : RowKind::kInsert, rows().encoded(row));
      standing_.Put(key, OrderedBytes(++sequence_), rows().WithIdentity(row, saved_));
      return;
    }
    MapTable::Cursor at = standing_.Seek(key);
    // The sink may have the row from before this state began.
    if (!at.valid() && !standing_.expires()) Emit(RowKind::kDelete, rows().encoded(row));
    for (; at.valid(); at.Next()) {
      if (!rows().Retracts(row, at.value())) continue;
      standing_.Erase(key, at.key());
      const std::optional<MapEntry> latest = standing_.Last(key);
      if (!latest) return Emit(RowKind::kDelete, InputRows::WithoutIdentity(at.value()));
      if (latest->key < at.key())
        Emit(RowKind::kUpdateAfter, InputRows::WithoutIdentity(latest->value));
      return;
    }
  }

  /// The rows are in the order of their arrival, each after its identity.
  MapTable& standing_;
  int64_t& sequence_;
  std::string saved_;
};

}  // namespace

OperatorFactory MakeChangelogNormalize(KeyedInput input, ChangeOutput output) {
  return FactoryOf<ChangelogNormalize>(NormalizeSpec{std::move(input), output});
}

OperatorFactory MakeUpsertMaterialize(KeyedInput input) {
  return FactoryOf<UpsertMaterialize>(std::move(input));
}

}  // namespace inlet
