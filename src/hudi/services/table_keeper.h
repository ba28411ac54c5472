#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "hudi/services/publication.h"

namespace inlet::hudi {

/// The one writer's picture of a table, from which it names instants and decides what each
/// checkpoint publishes. It lists the table's files only when it opens. One thread. After an error
/// it is only destroyed.
class TableKeeper {
 public:
  /// Takes a table over, once the last checkpoint's Publication is carried out: checks that it can
  /// be written, then runs RecoverTable (see there for `confirm_owner`).
  static Result<TableKeeper> Open(Table table, const ServicePolicies& policies,
                                  const std::function<Status()>& confirm_owner = nullptr);

  const Table& table() const { return table_; }
  /// These include what Prepare has decided, published or not.
  const Timeline& timeline() const { return timeline_; }
  const FileView& view() const { return view_; }
  /// By instant; other writers' too. Each stays until Prepare is given its commit.
  const std::map<std::string, CompactionPlan>& pending_compactions() const { return compactions_; }

  /// A time after every instant on the timeline and every earlier result.
  std::string NextInstant(int64_t now_millis);

  /// Lists the timeline, and fails, naming the instant, if another writer has changed it. Call it
  /// only when all that Prepare gave is published. The error is transient if opening the table
  /// again is enough: after a savepoint, or the work of a compactor that runs elsewhere.
  Status CheckSoleWriter() const;

  /// Takes in `commits` (none is fine), and plans the compaction, cleaning and archiving that are
  /// then due. Cleaning and archiving go by the table as it was before these commits, which is all
  /// that the writers know. Writes the timeline files that Publish will move into `staging_uri`,
  /// and changes nothing else on storage. A result that is not empty must be published before the
  /// next call.
  Result<Publication> Prepare(std::vector<Commit> commits, const std::string& staging_uri,
                              int64_t now_millis);

 private:
  TableKeeper(Table table, const ServicePolicies& policies);
  Status TakeCommit(const Commit& commit, Publication* publication);
  Status TakeArchive(Publication* publication);

  Table table_;
  ServicePolicies policies_;
  TimeZone zone_;
  Timeline timeline_;
  FileView view_;
  std::map<std::string, CompactionPlan> compactions_;
  std::string latest_time_;
  int64_t last_archive_number_ = 0;
};

}  // namespace inlet::hudi
