#include "runtime/commit/start_decision.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "runtime/commit/checkpoint_store.h"
#include "runtime/commit/job_record.h"
#include "storage/uri.h"

namespace inlet {
namespace {

using Kind = StartDecision::Kind;

constexpr std::string_view kWaysOn =
    "To load everything again, drop or empty the job's tables and run with --fresh. To keep the "
    "rows and add to them from the startup mode, which may double some, run with --fresh --append";

/// A sink with a location, as it is now.
struct TableState {
  const SinkPlan* plan;
  std::string key;
  SinkTraits traits;
  SinkContent content;
  std::optional<JobRecord> record;
};

class Decider {
 public:
  explicit Decider(const JobSpec& spec) : spec_(spec), storage_(*spec.storage) {}

  Result<StartDecision> Decide() {
    // In this order: a stalled instance may publish meanwhile, and a table that was seen empty
    // before its checkpoint was seen published would count as emptied.
    ARROW_RETURN_NOT_OK(LoadCheckpoint());
    ARROW_RETURN_NOT_OK(InspectTables());
    if (spec_.fresh) {
      ARROW_RETURN_NOT_OK(CheckFresh());
      return StartOver();
    }
    if (!last_) {
      if (!spec_.plan.bounded()) ARROW_RETURN_NOT_OK(CheckNothingLoaded());
      return StartOver();
    }
    ARROW_ASSIGN_OR_RAISE(const bool emptied, AllEmptied());
    if (emptied) {
      decision_.notices.emplace_back(kStartsOverNotice);
      return StartOver();
    }
    if (last_->finished) {
      if (last_->statement_digest == spec_.statement_digest)
        return Continue(Kind::kAlreadyFinished);
      return StartOver(/*finish_last=*/true);
    }
    // With nothing written, a bounded job had better read its input as it is now.
    if (spec_.plan.bounded() && !last_->HasRows()) return StartOver(/*finish_last=*/true);
    return Continue(Kind::kResume);
  }

 private:
  Status InspectTables() {
    const std::vector<std::string> keys = spec_.SinkKeys();
    for (size_t i = 0; i < spec_.tables().size(); ++i) {
      const SinkPlan& table = spec_.tables()[i];
      SinkTraits traits = table.sink->traits();
      if (!traits.location) continue;
      ARROW_ASSIGN_OR_RAISE(const SinkContent content, table.sink->Inspect(spec_.IdForSink(i)));
      ARROW_ASSIGN_OR_RAISE(auto record,
                            ReadJobRecord(storage_, JobDirectory(*traits.location, spec_.id)));
      tables_.push_back({&table, keys[i], std::move(traits), content, std::move(record)});
    }
    return Status::OK();
  }

  Status LoadCheckpoint() {
    configured_directory_ = spec_.Directory();
    if (const std::optional<std::string>& root = spec_.options.checkpoint_directory) {
      ARROW_ASSIGN_OR_RAISE(configured_directory_, storage_.Resolve(JoinUri(*root, spec_.id)));
    }
    ARROW_ASSIGN_OR_RAISE(const auto record, ReadJobRecord(storage_, spec_.Directory()));
    last_directory_ = record ? record->checkpoints : configured_directory_;
    const CheckpointStore store(storage_, last_directory_);
    ARROW_ASSIGN_OR_RAISE(last_number_, store.LatestNumber());
    if (!last_number_) return Status::OK();
    Result<Checkpoint> loaded = store.LoadCurrent(*last_number_);
    if (loaded.ok()) last_ = *loaded;
    const bool can_do_without = spec_.fresh && !IsTransient(loaded.status());
    return can_do_without ? Status::OK() : loaded.status();
  }

  Status CheckFresh() const {
    for (const TableState& table : tables_) {
      if (spec_.append || table.traits.overwrites || table.traits.upserts) continue;
      if (table.content == SinkContent::kRowsOfThisJob) {
        return Error(
            "table {} still holds this job's rows, and --fresh would write them again. Drop or "
            "empty the table first, or add --append to keep them",
            table.plan->table);
      }
      if (table.content == SinkContent::kOtherRows && !spec_.plan.bounded()) {
        ARROW_RETURN_NOT_OK(CheckOtherJobs(table));
      }
    }
    return Status::OK();
  }

  Status CheckNothingLoaded() {
    for (const TableState& table : tables_) {
      if (table.content == SinkContent::kRowsOfThisJob && table.traits.upserts) {
        decision_.notices.push_back(fmt::format(
            "table {} holds its rows, but its checkpoint is not in {}, so it starts from the "
            "startup mode; rows that it reads again replace those with the same key",
            table.plan->table, last_directory_));
      }
      if (table.content == SinkContent::kEmpty || table.traits.upserts) continue;
      if (table.content == SinkContent::kRowsOfThisJob) {
        return Error(
            "table {} holds this job's rows, but its checkpoint is not in {}, so starting would "
            "double them. Put the checkpoint back to resume. {}",
            table.plan->table, last_directory_, kWaysOn);
      }
      ARROW_RETURN_NOT_OK(CheckOtherJobs(table));
    }
    return Status::OK();
  }

  Status CheckOtherJobs(const TableState& table) const {
    const std::vector<std::string> sources = spec_.SourceKeys();
    ARROW_ASSIGN_OR_RAISE(const auto records, ListJobRecords(storage_, *table.traits.location));
    for (const JobRecord& other : records) {
      const auto shared = std::ranges::find_first_of(sources, other.sources, SourcesOverlap);
      if (spec_.siblings.contains(other.id) || shared == sources.end()) continue;
      ARROW_ASSIGN_OR_RAISE(const SinkContent content, table.plan->sink->Inspect(other.id));
      if (content != SinkContent::kRowsOfThisJob) continue;
      return Error(
          "another job, '{}' ({}), has loaded {} into table {}, so starting would double the "
          "rows. To go on from that job's position, read and write the same as it did. {}",
          other.name, other.id, *shared, table.plan->table, kWaysOn);
    }
    return Status::OK();
  }

  // An identity is `<kind>:<name>`, or a list `<kind>:<name>;<name>`.
  static bool SourcesOverlap(const std::string& left, const std::string& right) {
    const size_t start = left.find(':') + 1;
    if (left.compare(0, start, right, 0, start) != 0) return false;
    const std::vector<std::string> names = SplitText(left.substr(start), ';');
    return std::ranges::find_first_of(names, SplitText(right.substr(start), ';')) != names.end();
  }

  // A table in the middle of a publication may look empty. It was dropped only if the job's
  // record went too.
  bool IsIntact(const TableState& table) const {
    return table.content != SinkContent::kEmpty || (!last_->published && table.record);
  }

  Result<bool> AllEmptied() const {
    std::vector<std::string> emptied;
    // Those whose rows a start would double.
    std::vector<std::string> intact;
    for (const TableState& table : tables_) {
      const auto saved = last_->sinks.find(table.key);
      if (saved == last_->sinks.end()) continue;
      if (saved->second.has_files) {
        if (!IsIntact(table)) {
          emptied.push_back(table.plan->table);
        } else if (!table.traits.upserts) {
          intact.push_back(table.plan->table);
        }
      } else if (saved->second.has_rows && !table.record) {
        // Its rows were still hidden, in the folder that held the record.
        emptied.push_back(table.plan->table);
      }
    }
    if (emptied.empty() || intact.empty()) return !emptied.empty();
    return Error(
        "since this job's last run {} was dropped or emptied but {} was not, so it can neither "
        "resume without a gap nor start over without doubling rows. {}",
        fmt::join(emptied, ", "), fmt::join(intact, ", "), kWaysOn);
  }

  // A table that keeps the job's rows keeps its state, so that its partitions still commit.
  Result<StartDecision> StartOver(bool finish_last = false) {
    decision_.checkpoint_directory = configured_directory_;
    Checkpoint& first = decision_.checkpoint;
    // The number follows the checkpoint that was read, so that Save fails if there is a later one.
    std::optional<int64_t> latest = last_number_;
    if (decision_.checkpoint_directory != last_directory_) {
      ARROW_ASSIGN_OR_RAISE(
          latest, CheckpointStore(storage_, decision_.checkpoint_directory).LatestNumber());
    }
    first.number = latest ? *latest + 1 : 0;
    first.series = last_ ? last_->series : 0;
    first.published = !last_ || last_->published;
    for (const TableState& table : tables_) {
      if (!last_ || !(finish_last || table.content == SinkContent::kRowsOfThisJob)) continue;
      const SavedSink& saved = last_->sinks[table.key];
      first.sinks[table.key] = {.state = saved.state, .has_files = saved.has_files};
    }
    return decision_;
  }

  // The dead-letter table, or a table's second sink, can leave a job that stays the same job.
  Status DropUnusedSinks() {
    const std::vector<std::string> keys = spec_.SinkKeys();
    for (auto saved = last_->sinks.begin(); saved != last_->sinks.end();) {
      if (std::ranges::count(keys, saved->first) > 0) {
        ++saved;
      } else if (last_->published || !saved->second.has_rows) {
        saved = last_->sinks.erase(saved);
      } else {
        return Error(
            "this job's last run ended in the middle of a commit that also writes to {}; run it "
            "once more with its earlier script and 'inlet.dead-letter.path'",
            saved->first);
      }
    }
    return Status::OK();
  }

  Result<StartDecision> Continue(Kind kind) {
    ARROW_RETURN_NOT_OK(DropUnusedSinks());
    decision_.kind = kind;
    decision_.checkpoint_directory = last_directory_;
    decision_.checkpoint = *last_;
    decision_.checkpoint.number = *last_number_ + 1;
    if (last_directory_ != configured_directory_) {
      decision_.notices.push_back(fmt::format(
          "its checkpoints stay in {}; a new checkpoint directory applies when it starts over",
          last_directory_));
    }
    return decision_;
  }

  const JobSpec& spec_;
  Storage& storage_;
  std::vector<TableState> tables_;
  std::string configured_directory_;
  std::string last_directory_;
  std::optional<int64_t> last_number_;
  std::optional<Checkpoint> last_;
  StartDecision decision_;
};

}  // namespace

Result<StartDecision> DecideStart(const JobSpec& spec) {
  if (spec.is_query()) return StartDecision{};
  return Decider(spec).Decide();
}

}  // namespace inlet
