#include "operators/join/probing_join.h"

#include <arrow/api.h>

#include "operators/join/join_matcher.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet {
namespace {

Fields JoinResultColumns(const StreamJoinSpec& spec) {
  const Fields mark = {{"mark", Type::Of(TypeId::kBoolean)}};
  return spec.inputs[0].columns + (spec.kind == JoinKind::kMark ? mark : spec.inputs[1].columns);
}

}  // namespace

StoredRow StoredRow::Parse(std::string_view bytes) {
  return {TakeZigzag(&bytes).value_or(0), TakeZigzag(&bytes).value_or(0), bytes};
}

std::string_view StoredRow::Save(std::string& buffer) const {
  buffer.clear();
  AppendZigzag(copies, &buffer);
  AppendZigzag(matches, &buffer);
  return buffer.append(row);
}

ProbingJoin::ProbingJoin(const StreamJoinSpec& spec, const OperatorContext& context,
                         std::optional<TimeDomain> domain)
    : KeyedOperator(context, {spec.inputs[0], spec.inputs[1]}, JoinResultColumns(spec), spec.output,
                    domain),
      spec_(spec),
      sides_{&state().OpenMaps('l', spec.inputs[0].ttl),
             &state().OpenMaps('r', spec.inputs[1].ttl)},
      nulls_{EncodeNulls(spec.inputs[0].columns), EncodeNulls(spec.inputs[1].columns)},
      sequence_(state().OpenCounter("rows")),
      pairs_(spec.inputs[0].columns + spec.inputs[1].columns, /*is_changelog=*/false) {}

void ProbingJoin::BeginBatch() {
  keys_with_nulls_ = ColumnsAt(rows().batch(), input(rows().index()).key);
  std::erase_if(keys_with_nulls_, [](const ArrayPtr& column) { return column->null_count() == 0; });
}

bool ProbingJoin::HasNullKey(int64_t row) const {
  return std::ranges::any_of(keys_with_nulls_, [row](auto& column) { return column->IsNull(row); });
}

bool ProbingJoin::IsOuter(int side) const {
  if (spec_.kind == JoinKind::kFull) return true;
  if (side == kRightInput) return spec_.kind == JoinKind::kRight;
  return spec_.kind == JoinKind::kLeft || spec_.kind == JoinKind::kSingle;
}

ProbingJoin::Probe& ProbingJoin::BeginProbe(int side, RowKind kind, StateKey key,
                                            std::string_view row) {
  if (probe_count_ == probes_.size()) probes_.emplace_back();
  Probe& probe = probes_[probe_count_++];
  probe.side = side;
  probe.kind = kind;
  probe.key = key.bytes;
  probe.group = key.group;
  probe.row = row;
  probe.entry.clear();
  probe.matches = 0;
  return probe;
}

void ProbingJoin::Scan(std::string_view first, std::string end) {
  const Probe& probe = probes_[probe_count_ - 1];
  scan_ = stored(1 - probe.side).Seek(probe.owner(), first);
  scan_end_ = std::move(end);
}

bool ProbingJoin::Continue() {
  if (!scan_) return false;
  if (scan_->valid() && (scan_end_.empty() || scan_->key() < scan_end_) &&
      NeedsMoreMatches(probes_[probe_count_ - 1])) {
    StoredRow other = StoredRow::Parse(scan_->value());
    // A row that is its own entry's key is not stored twice.
    if (other.row.empty() && !nulls_[1 - probes_[probe_count_ - 1].side].empty())
      other.row = scan_->key();
    Offer(scan_->key(), other);
    scan_->Next();
    if (pairs_.is_full(batch_rows())) Settle();
  } else {
    scan_.reset();
    EndProbe();
  }
  return true;
}

void ProbingJoin::Offer(std::string_view entry, StoredRow other) {
  Probe& probe = probes_[probe_count_ - 1];
  if (other.copies == 0) return;
  if (!spec_.condition || sifts_output()) return Match(probe, entry, other);
  if (probe.side == kLeftInput) {
    pairs_.Add(RowKind::kInsert, probe.row, other.row);
  } else {
    pairs_.Add(RowKind::kInsert, other.row, probe.row);
  }
  candidates_.push_back({probe_count_ - 1, candidate_bytes_.size()});
  AppendSized(entry, &candidate_bytes_);
  AppendSized(other.Save(saved_), &candidate_bytes_);
}

void ProbingJoin::EndProbe() {
  if (candidates_.empty() || probe_count_ >= static_cast<size_t>(batch_rows()) ||
      pairs_.is_full(batch_rows())) {
    Settle();
  }
}

void ProbingJoin::Match(Probe& probe, std::string_view entry, StoredRow other) {
  OnMatch(probe, entry, other);
  probe.matches += other.copies;
}

Result<BatchPtr> ProbingJoin::Sift(BatchPtr emitted) {
  if (!sifts_output()) return emitted;
  ARROW_ASSIGN_OR_RAISE(const std::vector<uint8_t> holds,
                        TestPairs(*spec_.condition, *emitted, &dropped()));
  return FilterRows(*emitted, holds);
}

Result<std::vector<uint8_t>> ProbingJoin::TestCandidates() {
  ARROW_ASSIGN_OR_RAISE(const BatchPtr pairs, pairs_.Take());
  return TestPairs(*spec_.condition, *pairs, &dropped());
}

void ProbingJoin::Settle() {
  std::vector<uint8_t> holds(candidates_.size());
  if (!candidates_.empty()) Check(TestCandidates().Value(&holds));
  const size_t ended = probe_count_ - (scan_ ? 1 : 0);
  size_t next = 0;
  for (size_t probe = 0; probe < probe_count_; ++probe) {
    for (; next < candidates_.size() && candidates_[next].probe == probe; ++next) {
      if (holds[next] == 0) continue;
      std::string_view bytes = std::string_view(candidate_bytes_).substr(candidates_[next].offset);
      const std::string_view entry = TakeSized(&bytes);
      Match(probes_[probe], entry, StoredRow::Parse(TakeSized(&bytes)));
    }
    if (probe < ended) OnProbed(probes_[probe]);
  }
  candidates_.clear();
  candidate_bytes_.clear();
  probe_count_ -= ended;
  if (scan_ && ended > 0) std::swap(probes_[0], probes_[ended]);
}

void ProbingJoin::EmitPair(RowKind kind, int side, std::string_view row, std::string_view other) {
  Emit(kind, side == kLeftInput ? row : other, side == kLeftInput ? other : row);
}

void ProbingJoin::EmitPadded(RowKind kind, int side, std::string_view row) {
  EmitPair(kind, side, row, nulls_[1 - side]);
}

void ProbingJoin::EmitMark(RowKind kind, std::string_view row, bool mark) {
  if (spec_.kept_mark.value_or(mark) == mark) Emit(kind, row, BooleanKey(mark));
}

void ProbingJoin::SetMatches(int side, StateKey owner, std::string_view entry, int64_t matches) {
  const std::optional<std::string_view> bytes = stored(side).Get(owner, entry);
  if (!bytes) return;
  StoredRow row = StoredRow::Parse(*bytes);
  if (std::exchange(row.matches, matches) != matches) Store(side, owner, entry, row);
}

}  // namespace inlet
