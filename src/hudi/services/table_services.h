#pragma once

#include <map>
#include <string>
#include <vector>

#include "hudi/services/publication.h"
#include "hudi/services/take_over.h"

namespace inlet::hudi {

/// TableServices keeps the one writer's timeline and file view. From them it names instants, and
/// plans the compaction, cleaning and archiving that each checkpoint publishes with its commits. It
/// lists the table's files only when it opens, and after another program's table service. It is not
/// thread-safe, and after an error it may only be destroyed.
class TableServices {
 public:
  /// Takes a table over, once the last checkpoint's Publication is carried out: checks that it can
  /// be written, runs RecoverTable, and drops the metadata table.
  static Result<TableServices> Open(Table table, const ServicePolicies& policies,
                                    TakeOver take_over = {});

  const Table& table() const { return table_; }
  /// These include what Prepare has decided, published or not.
  const Timeline& timeline() const { return timeline_; }
  const FileView& view() const { return view_; }
  /// Returns, by instant, the plans that are Inlet's to run: its own or taken over, and begun by
  /// no other program. Each stays until Prepare is given its commit.
  const std::map<std::string, CompactionPlan>& pending_compactions() const { return compactions_; }

  /// Returns a time after every instant on the timeline and every earlier result.
  std::string NextInstant(int64_t now_millis);

  /// ExternalChanges says what other programs' table services have done since the last Refresh.
  struct ExternalChanges {
    bool any = false;
    /// A clustering has completed, so keys are in other file groups.
    bool moved_rows = false;
  };
  /// Lists the timeline, and applies what other programs' table services have done. Fails, naming
  /// the instant, if another writer has changed rows. Call it only when all that Prepare gave is
  /// published.
  Result<ExternalChanges> Refresh();
  /// Checks the timeline for conflicts just before Prepare, but leaves applying the changes to the
  /// next Refresh. `write` may be null. The error is transient if a table service conflicts with
  /// the write. `has_relisted` says that the writers have listed the table since the last Refresh.
  Status CheckBeforeCommit(const Commit* write, bool has_relisted);

  /// Adds `commits`, which may be empty, and plans the compaction, cleaning and archiving that are
  /// then due. Cleaning and archiving go by the table as it was before these commits, which is all
  /// that the writers know. Writes the timeline files that Publish will move into `staging_uri`,
  /// and changes nothing else on storage. A result that is not empty must be published before the
  /// next call.
  Result<Publication> Prepare(std::vector<Commit> commits, const std::string& staging_uri,
                              int64_t now_millis, bool plans_services = true);

 private:
  TableServices(Table table, const ServicePolicies& policies, TakeOver take_over);

  Status Load(Timeline timeline);
  /// Returns the compactions and clusterings that are in another state than this object knows.
  Result<std::vector<Instant>> FindNewServices(const Timeline& listed) const;
  Status TakeCommit(const Commit& commit, Publication* publication);
  Status TakeArchive(Publication* publication);

  Table table_;
  ServicePolicies policies_;
  TakeOver take_over_;
  TimeZone zone_;
  Timeline timeline_;
  FileView view_;
  std::map<std::string, CompactionPlan> compactions_;
  std::string latest_time_;
  /// This object has planned to archive the instants up to this one.
  std::string archived_through_;
  int64_t last_archive_number_ = 0;
  /// The table has changes that Refresh has yet to apply, so no service is planned.
  bool is_outdated_ = false;
};

}  // namespace inlet::hudi
