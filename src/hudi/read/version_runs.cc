#include "hudi/read/version_runs.h"

#include <cstring>

namespace inlet::hudi {
namespace {

constexpr size_t kExtentBytes = 32 << 10;

/// The key and the ordering value follow it.
struct RunEntry {
  int64_t number_and_kind = 0;
  uint32_t key_size = 0;
  uint32_t ordering_size = 0;
};

Status VisitEntries(std::string_view bytes, const std::function<Status(const Version&)>& visit) {
  while (!bytes.empty()) {
    RunEntry entry;
    std::memcpy(&entry, bytes.data(), sizeof entry);
    bytes.remove_prefix(sizeof entry);
    ARROW_RETURN_NOT_OK(visit({.key = bytes.substr(0, entry.key_size),
                               .ordering = bytes.substr(entry.key_size, entry.ordering_size),
                               .number = entry.number_and_kind >> 8,
                               .kind = static_cast<VersionKind>(entry.number_and_kind & 0xFF)}));
    bytes.remove_prefix(size_t{entry.key_size} + entry.ordering_size);
  }
  return Status::OK();
}

}  // namespace

Status VersionRuns::Append(size_t run, const Version& version) {
  const RunEntry entry{(version.number << 8) | static_cast<int64_t>(version.kind),
                       static_cast<uint32_t>(version.key.size()),
                       static_cast<uint32_t>(version.ordering.size())};
  std::string& tail = runs_[run].tail;
  tail.append(reinterpret_cast<const char*>(&entry), sizeof entry);
  tail.append(version.key).append(version.ordering);
  if (tail.size() < kExtentBytes) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const int64_t offset, file_.Append(tail));
  runs_[run].written.push_back({offset, tail.size()});
  tail.clear();
  return Status::OK();
}

Status VersionRuns::Replay(size_t run, const std::function<Status(const Version&)>& visit) const {
  std::string bytes;
  for (const Extent& extent : runs_[run].written) {
    bytes.resize(extent.size);
    ARROW_RETURN_NOT_OK(file_.ReadAt(extent.offset, bytes.data(), extent.size));
    ARROW_RETURN_NOT_OK(VisitEntries(bytes, visit));
  }
  return VisitEntries(runs_[run].tail, visit);
}

}  // namespace inlet::hudi
