#pragma once

#include <string>

#include "hudi/timeline/table_config.h"
#include "runtime/api/job_registry.h"
#include "runtime/api/sink.h"

namespace inlet::hudi {

/// A writer claim is the right of one attempt to write a table: it has created the highest
/// `writer-<n>` file in `.hoodie/.inlet`. A claim points to its job's lease, and so lapses with it.
/// As with the lease, safety rests on create-if-absent.
///
/// The attempt's files are staged there too. Hudi's readers look for partitions in every folder but
/// `.hoodie`, and fail if one vanishes meanwhile.
class WriterClaim {
 public:
  /// Claims the table. If a job that is still running has the claim, the error names it.
  static Result<WriterClaim> Take(const Table& table, const Attempt& attempt,
                                  const JobRegistry& jobs);
  /// Returns the claim that the attempt's committer took.
  static Result<WriterClaim> Find(const Table& table, const Attempt& attempt);

  /// Rises with each attempt of any job.
  int64_t number() const { return number_; }
  std::string staging_uri() const;

  /// Fails if a successor has claimed the table.
  Status Verify() const;
  /// Deletes what earlier claims left staged.
  Status DeleteAbandoned() const;

 private:
  WriterClaim(const Table& table, int64_t number);

  Storage* storage_;
  std::string table_uri_;
  std::string directory_;
  int64_t number_;
};

}  // namespace inlet::hudi
