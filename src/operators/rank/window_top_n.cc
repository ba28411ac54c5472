#include "operators/rank/ranked_rows.h"

namespace inlet {
namespace {

struct WindowTopNSpec {
  RankSpec rank;
  WindowClock clock;
  int window_end = 0;
};

class WindowTopN : public KeyedOperator {
 public:
  WindowTopN(WindowTopNSpec spec, const OperatorContext& context)
      : KeyedOperator(context, {spec.rank.input}, spec.rank.OutputColumns(), {}, spec.clock.domain),
        spec_(std::move(spec)),
        ranked_(spec_.rank, state()) {}

 private:
  void BeginBatch() override { ranked_.BeginBatch(rows()); }

  void Apply(int64_t row) override {
    const int64_t fire_time = spec_.clock.FireTime(rows().millis(spec_.window_end, row));
    if (fire_time <= time()) return DropLate(row);
    if (ranked_.Admit(rows(), row, ranked_.PlaceOf(row)).is_first_row) {
      SetTimer(fire_time, rows().key(row));
    }
  }

  void OnTime(int64_t /*time*/, StateKey key, std::string_view /*bytes*/) override {
    int64_t rank = 1;
    for (auto at = ranked_.First(key); at.valid(); at.Next(), ++rank) {
      std::string number;
      if (spec_.rank.gives_rank) AppendKeyValue(rank, &number);
      if (rank >= spec_.rank.first) Emit(RowKind::kInsert, RankedRows::RowAt(at), number);
    }
    ranked_.Clear(key);
  }

  const WindowTopNSpec spec_;
  RankedRows ranked_;
};

}  // namespace

OperatorFactory MakeWindowTopN(RankSpec spec, WindowClock clock, int window_end) {
  return FactoryOf<WindowTopN>(WindowTopNSpec{std::move(spec), std::move(clock), window_end});
}

}  // namespace inlet
