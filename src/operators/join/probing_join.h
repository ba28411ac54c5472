#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "operators/join/stream_join.h"
#include "operators/keyed/keyed_operator.h"

namespace inlet {

/// A stored row is the value of an entry in a join's state.
struct StoredRow {
  /// Equal rows may share an entry. A row without copies matches nothing.
  int64_t copies = 1;
  /// This counts the rows of the other side that match, where the join needs that.
  int64_t matches = 0;
  std::string_view row;

  static StoredRow Parse(std::string_view bytes);
  /// Returns the stored form, in the buffer.
  std::string_view Save(std::string& buffer) const;
};

/// A probing join is what all joins of streams share. A row of one side probes the stored rows of
/// the other, a few at a time, and the condition is tested on many such pairs at once. So OnMatch
/// and OnProbed may come later than the probe, but they come in its order.
class ProbingJoin : public KeyedOperator {
 protected:
  struct Probe {
    int side = kLeftInput;
    RowKind kind = RowKind::kInsert;
    std::string key;
    int group = 0;
    std::string row;
    /// The row is stored under this entry of its own side, if it is.
    std::string entry;
    /// This counts the copies that have matched so far.
    int64_t matches = 0;

    StateKey owner() const { return {key, group}; }
  };

  ProbingJoin(const StreamJoinSpec& spec, const OperatorContext& context,
              std::optional<TimeDomain> domain = std::nullopt);

  /// Takes a row of the other side that meets the condition, as it was stored when it was read.
  virtual void OnMatch(const Probe& probe, std::string_view entry, StoredRow other) = 0;
  virtual void OnProbed(const Probe& probe) = 0;
  /// Returns false if further matches would change nothing.
  virtual bool NeedsMoreMatches(const Probe& /*probe*/) const { return true; }
  bool Continue() override;

  /// Returns a new probe, which must be followed by Scan or by EndProbe.
  Probe& BeginProbe(int side, RowKind kind, StateKey key, std::string_view row);
  /// Probes the other side's entries from `first` and, unless it is empty, before `end`.
  void Scan(std::string_view first = {}, std::string end = {});
  /// Probes one row of the other side.
  void Offer(std::string_view entry, StoredRow other);
  void EndProbe();

  /// Returns whether the key of a row of the current batch has a NULL.
  bool HasNullKey(int64_t row) const;
  /// Returns whether a side's rows are given even without a match.
  bool IsOuter(int side) const;
  bool is_mark() const { return spec_.kind == JoinKind::kMark; }
  void EmitPair(RowKind kind, int side, std::string_view row, std::string_view other);
  void EmitPadded(RowKind kind, int side, std::string_view row);
  void EmitMark(RowKind kind, std::string_view row, bool mark);
  void Store(int side, StateKey owner, std::string_view entry, const StoredRow& row) {
    stored(side).Put(owner, entry, row.Save(saved_));
  }
  /// Notes in the state how many rows match an entry, if that is still there.
  void SetMatches(int side, StateKey owner, std::string_view entry, int64_t matches);

  const StreamJoinSpec& spec() const { return spec_; }
  MapTable& stored(int side) { return *sides_[side]; }
  /// Returns an entry's key that sorts after all earlier ones.
  std::string NextEntry() { return OrderedBytes(++sequence_); }

 private:
  /// A candidate is a pair whose condition has yet to be tested. Its bytes are in
  /// `candidate_bytes_`.
  struct Candidate {
    size_t probe;
    size_t offset;
  };

  void BeginBatch() final;
  void Settle() final;
  /// An inner join counts no matches, so it tests its condition on the output and copies less.
  bool sifts_output() const { return spec_.condition && spec_.kind == JoinKind::kInner; }
  Result<BatchPtr> Sift(BatchPtr emitted) final;
  Result<std::vector<uint8_t>> TestCandidates();
  void Match(Probe& probe, std::string_view entry, StoredRow other);

  const StreamJoinSpec spec_;
  const std::array<MapTable*, 2> sides_;
  const std::array<std::string, 2> nulls_;
  int64_t& sequence_;
  arrow::ArrayVector keys_with_nulls_;

  /// The first `probe_count_` probes are under way, and the rest are kept for their buffers.
  std::vector<Probe> probes_;
  size_t probe_count_ = 0;
  /// The last probe reads these entries, while it is not at its end.
  std::optional<MapTable::Cursor> scan_;
  std::string scan_end_;
  std::vector<Candidate> candidates_;
  std::string candidate_bytes_;
  RowBuffer pairs_;
  std::string saved_;
};

}  // namespace inlet
