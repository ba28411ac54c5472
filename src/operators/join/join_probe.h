#pragma once

#include <vector>

#include "operators/join/join_matcher.h"
#include "operators/join/join_table.h"

namespace inlet {

/// A join probe joins one left batch with a table, a batch of results at a time. They come in the
/// order of the left rows, wherever those batches end.
class JoinProbe {
 public:
  /// The matcher and the table must outlive the probe. So must `right_matched`, in which it notes
  /// the right rows that match, unless that is null.
  JoinProbe(const JoinMatcher& matcher, const JoinTable& table, BatchPtr left, int64_t batch_rows,
            std::vector<bool>* right_matched = nullptr);

  /// Returns the next results, which may be none, or null after the last.
  Result<BatchPtr> Next();

 private:
  Result<BatchPtr> MatchCandidates();
  /// Returns up to a batch of pairs, and takes all those of one left row before the next.
  RowPairs NextPairsInOrder();
  /// Puts the left rows that now turn out to have no match at their places among the joined ones.
  Result<BatchPtr> InsertUnmatchedRows(const BatchPtr& joined, RowPairs pairs);

  Result<BatchPtr> MarkCandidates();
  /// Returns about a batch of pairs. They are shared among the left rows, so that a mark join can
  /// leave each row at its first match.
  RowPairs NextPairsOfEachRow();
  void DropFinishedRows();

  Status RecordMatches(const RowPairs& pairs);

  const JoinMatcher& matcher_;
  const JoinTable& table_;
  const int64_t batch_rows_;
  std::vector<bool>* const right_matched_;

  /// This is null once all results have been given.
  BatchPtr left_;
  /// Each unfinished left row has the next right row to try here.
  RowPairs candidates_;
  size_t next_candidate_ = 0;
  std::vector<uint8_t> left_matched_;
  /// The left rows before this one have been given, if they have no match.
  int32_t next_left_ = 0;
};

}  // namespace inlet
