#include "state/state_restore.h"

#include <algorithm>

#include "state/record.h"

namespace inlet {
namespace {

/// A part is a snapshot that has records for the task, and the operators that want them.
struct Part {
  const StateSnapshot* snapshot;
  std::vector<std::string> operator_ids;
};

std::vector<Part> FindParts(const std::vector<RestoredState>& states, KeyGroupRange groups) {
  std::vector<Part> parts;
  for (const RestoredState& state : states) {
    for (const StateSnapshot& snapshot : state.snapshots) {
      const KeyGroupRange& held = snapshot.groups;
      if (snapshot.files.empty() || held.end <= groups.first || held.first >= groups.end) continue;
      std::ranges::sort(parts.emplace_back(Part{&snapshot, state.operator_ids}).operator_ids);
    }
  }
  return parts;
}

Result<std::unique_ptr<Database>> OpenCopy(const StateFolder& folder,
                                           const std::vector<StateFile>& files,
                                           ScratchDirectory& scratch,
                                           const Database::Options& options) {
  ARROW_ASSIGN_OR_RAISE(const auto path, scratch.NewPath("state"));
  if (std::error_code error; !std::filesystem::create_directory(path, error)) {
    return scratch.Explain(Status::IOError(error.message()));
  }
  for (const StateFile& file : files) ARROW_RETURN_NOT_OK(folder.Download(file, path, scratch));
  Result<std::unique_ptr<Database>> database = Database::Open(path, options);
  ARROW_RETURN_NOT_OK(scratch.Explain(database.status()));
  return database;
}

/// Deletes the records of all other operators, and returns whether there were any.
Result<bool> KeepOperators(Database& database, const std::vector<std::string>& ids) {
  const std::unique_ptr<Database::Writer> writer = database.NewWriter();
  bool has_others = false;
  std::string first;
  for (size_t next = 0; next <= ids.size(); ++next) {
    const std::string end = next < ids.size() ? ids[next] : "\xff";
    ARROW_RETURN_NOT_OK(database.Scan(first, end, [&](std::string_view, std::string_view) {
      writer->DeleteRange(first, end);
      has_others = true;
      return false;
    }));
    if (next < ids.size()) first = EndOfPrefix(end);
  }
  ARROW_RETURN_NOT_OK(writer->Finish());
  return has_others;
}

// A writer holds its file's index and filter in memory, so a large copy is made in pieces.
Status CopyRecords(Database& from, const std::string& id, KeyGroupRange groups, Database& to) {
  constexpr size_t kPieceBytes = 64 << 20;
  for (std::optional<std::string> next = id; next;) {
    const std::unique_ptr<Database::Writer> writer = to.NewWriter();
    size_t bytes = 0;
    const auto copy = [&](std::string_view key, std::string_view record) {
      if (bytes > kPieceBytes) {
        next = key;
        return false;
      }
      if (!groups.Contains(RecordHeader::Read(record).group)) return true;
      writer->Put(key, record);
      bytes += key.size() + record.size();
      return true;
    };
    ARROW_RETURN_NOT_OK(from.Scan(*std::exchange(next, {}), EndOfPrefix(id), copy));
    ARROW_RETURN_NOT_OK(writer->Finish());
  }
  return Status::OK();
}

}  // namespace

Result<RestoredDatabase> RestoreDatabase(const StateFolder& folder,
                                         const std::vector<RestoredState>& states,
                                         KeyGroupRange groups, ScratchDirectory& scratch,
                                         const Database::Options& options) {
  std::vector<Part> parts = FindParts(states, groups);
  RestoredDatabase restored;
  if (parts.empty()) return restored;
  const auto same =
      std::ranges::find(parts, groups, [](auto& part) { return part.snapshot->groups; });
  if (same != parts.end()) restored.files = same->snapshot->files;
  ARROW_ASSIGN_OR_RAISE(restored.database, OpenCopy(folder, restored.files, scratch, options));
  if (same != parts.end()) {
    ARROW_RETURN_NOT_OK(scratch.Explain(
        KeepOperators(*restored.database, same->operator_ids).Value(&restored.has_changed)));
    parts.erase(same);
  }
  for (const Part& part : parts) {
    restored.has_changed = true;
    ARROW_ASSIGN_OR_RAISE(const auto other,
                          OpenCopy(folder, part.snapshot->files, scratch, options));
    for (const std::string& id : part.operator_ids) {
      ARROW_RETURN_NOT_OK(scratch.Explain(CopyRecords(*other, id, groups, *restored.database)));
    }
  }
  return restored;
}

std::map<std::string, int64_t> RestoreCounters(const std::vector<RestoredState>& states) {
  std::map<std::string, int64_t> counters;
  for (const RestoredState& state : states) {
    for (const StateSnapshot& snapshot : state.snapshots) {
      for (const auto& [name, value] : snapshot.counters) {
        if (std::ranges::count(state.operator_ids, name.substr(0, kOperatorIdBytes)) == 0) continue;
        int64_t& highest = counters.try_emplace(name, value).first->second;
        highest = std::max(highest, value);
      }
    }
  }
  return counters;
}

}  // namespace inlet
