#include "runtime/job_spec.h"

#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/checkpoint/stored_job_registry.h"
#include "storage/uri.h"

namespace inlet {

std::vector<std::string> NumberRepeats(std::vector<std::string> identities) {
  std::map<std::string, int> seen;
  for (std::string& identity : identities) {
    if (const int count = ++seen[identity]; count > 1) identity += fmt::format("#{}", count);
  }
  return identities;
}

std::span<const SinkPlan> JobSpec::tables() const {
  return std::span(plan.sinks).first(plan.sinks.size() - (has_dead_letters ? 1 : 0));
}

std::string JobSpec::Directory() const {
  std::set<std::string> locations;
  for (const SinkPlan& table : tables()) {
    if (auto location = table.sink->traits().location) locations.insert(*location);
  }
  return locations.empty() ? HomeJobDirectory(host.home, id) : JobDirectory(*locations.begin(), id);
}

std::vector<std::string> JobSpec::SourceKeys() const {
  std::vector<std::string> identities;
  for (const SourcePlan& read : plan.sources) identities.push_back(read.traits().identity);
  return NumberRepeats(std::move(identities));
}

std::vector<std::string> JobSpec::SinkKeys() const {
  std::vector<std::string> identities;
  for (const SinkPlan& written : plan.sinks) identities.push_back(written.sink->traits().identity);
  return NumberRepeats(std::move(identities));
}

std::string JobSpec::IdForSink(size_t index) const {
  const std::string key = SinkKeys()[index];
  return is_query() || key == plan.sinks[index].sink->traits().identity ? id : Digest(id + key);
}

CommitterContext JobSpec::ContextForCommitter(Attempt attempt) const {
  return {std::move(attempt), host.memory.get(), MakeStoredJobRegistry(host.storage)};
}

bool JobSpec::HasPeriodicCheckpoints() const {
  if (!plan.bounded()) return true;
  return !batch_mode &&
         std::ranges::all_of(plan.sources, [](auto& s) { return s.traits().resumable; }) &&
         std::ranges::none_of(plan.sinks, [](auto& s) { return s.sink->traits().overwrites; });
}

Status JobSpec::Rearrange(const AddedColumns& added, const std::vector<ReaderLayout>& layout) {
  if (!added.empty()) {
    ARROW_ASSIGN_OR_RAISE(JobPlan wider, replan(added));
    if (has_dead_letters) wider.sinks.push_back(plan.sinks.back());
    if (MakeJobId(wider, 0) != MakeJobId(plan, 0)) {
      return Error("its tables were altered in the catalog while it ran; run the script again");
    }
    // The script's earlier statements may have numbered the queries.
    for (size_t source = 0; source < plan.sources.size(); ++source) {
      const std::vector<Branch>& branches = plan.sources[source].branches;
      for (size_t i = 0; i < branches.size(); ++i) {
        wider.sources.at(source).branches.at(i).query = branches[i].query;
      }
    }
    plan = std::move(wider);
  }
  return plan.Arrange(layout);
}

std::string MakeJobId(const JobPlan& plan, int occurrence) {
  std::set<std::string> sources;
  std::set<std::string> sinks;
  for (const SourcePlan& source : plan.sources) sources.insert(source.traits().identity);
  for (const SinkPlan& sink : plan.sinks) sinks.insert(sink.sink->traits().identity);
  return Digest(fmt::format("{}\n\n{}\n\n{} {}", fmt::join(sources, "\n"), fmt::join(sinks, "\n"),
                            plan.bounded() ? "bounded" : "unbounded", occurrence));
}

std::string Digest(std::string_view text) {
  unsigned char hash[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), hash);
  return fmt::format("{:02x}", fmt::join(std::span(hash).first(6), ""));
}

std::string HomeJobDirectory(const std::string& home, const std::string& job_id) {
  return JoinUri(JoinUri(home, "jobs"), job_id);
}

}  // namespace inlet
