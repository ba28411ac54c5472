#include "runtime/checkpoint/job_checkpoints.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/crash_point.h"
#include "runtime/api/abilities/merging.h"

namespace inlet {

JobCheckpoints::JobCheckpoints(const JobSpec& spec, const std::string& directory) {
  std::map<std::string, std::string> locations;
  for (const SinkPlan& table : spec.tables()) {
    if (const std::optional<std::string> location = table.sink->traits().location) {
      locations[JobDirectory(*location, spec.id)] = *location;
    } else if (!spec.host.home.empty() && !spec.host.delegate) {
      locations[HomeJobDirectory(spec.host.home, spec.id)] = "";
    }
  }
  folders_.push_back({{*spec.host.storage, directory}, locations[directory]});
  const std::vector<std::string> keys = spec.SourceKeys();
  for (size_t i = 0; i < keys.size(); ++i) {
    const SourcePlan& reader = spec.plan.sources[i];
    if (reader.merged.size() < 2) continue;
    std::vector<std::string> identities;
    for (const SourceTable& table : reader.merged) identities.push_back(table.traits.identity);
    merged_readers_[keys[i]] = {reader.node.source, NumberRepeats(std::move(identities))};
  }
  for (const auto& [folder, location] : locations) {
    if (folder != directory) folders_.push_back({{*spec.host.storage, folder}, location});
  }
}

// A reader's position is cut down to the sink's own tables, or the copies of a job with hundreds of
// tables would grow with the square of their number.
Checkpoint JobCheckpoints::PartFor(const Checkpoint& checkpoint, const Folder& folder) const {
  const auto belongs = [&](const SavedSink& sink) {
    return sink.location == folder.location && !sink.is_dead_letters;
  };
  std::map<std::string, std::vector<size_t>> tables;
  for (const auto& [key, sink] : checkpoint.sinks) {
    for (const Load& load : belongs(sink) ? std::span(sink.loads) : std::span<const Load>()) {
      const auto reader = merged_readers_.find(load.source);
      if (reader == merged_readers_.end()) continue;
      const std::vector<std::string>& slots = reader->second.slots;
      tables[load.source].push_back(std::ranges::find(slots, load.slot) - slots.begin());
    }
  }
  return checkpoint.Select(belongs, [&](const std::string& key, const Json& position) {
    const auto own = tables.find(key);
    if (own == tables.end()) return position;
    return FindAbility<SupportsMerging>(merged_readers_.at(key).source)
        ->SelectTables(position, own->second);
  });
}

Result<bool> JobCheckpoints::Save(const Checkpoint& checkpoint) const {
  for (const Folder& folder : folders_) {
    const bool is_whole = &folder == folders_.data();
    if (!is_whole) CrashPoint("commit.copying");
    Checkpoint part = is_whole ? checkpoint : PartFor(checkpoint, folder);
    for (auto& [key, sink] : part.sinks) {
      sink.is_local = !sink.location.empty() && sink.location == folder.location;
    }
    ARROW_ASSIGN_OR_RAISE(const bool claimed, folder.store.Save(part));
    if (!claimed) return false;
  }
  return true;
}

Status JobCheckpoints::MarkPublished(const Checkpoint& checkpoint) const {
  for (const Folder& folder : folders_ | std::views::reverse) {
    ARROW_RETURN_NOT_OK(folder.store.MarkPublished(checkpoint));
  }
  return Status::OK();
}

Status JobCheckpoints::DeleteBelow(int64_t number) const {
  for (const Folder& folder : folders_) ARROW_RETURN_NOT_OK(folder.store.DeleteBelow(number));
  return Status::OK();
}

Status JobCheckpoints::Clear() const {
  for (const Folder& folder : folders_ | std::views::reverse) {
    ARROW_RETURN_NOT_OK(folder.store.Clear());
  }
  return Status::OK();
}

Status NumberTaken(int64_t number) {
  return MarkTransient(Status::AlreadyExists(
      fmt::format("an earlier instance of this job saved checkpoint {} just now", number)));
}

}  // namespace inlet
