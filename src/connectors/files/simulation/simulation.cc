#include "connectors/files/simulation/simulation.h"

#include <set>

#include "base/text.h"
#include "connectors/files/simulation/instance.h"
#include "storage/uri.h"

namespace inlet::simulation {
namespace {

constexpr int kTurns = 30;
constexpr size_t kMostInstances = 3;

World DrawWorld(uint64_t seed, bool disk_syncs) {
  Random random(seed);
  const Disk::Kind kind = random.OneIn(4) ? Disk::Kind::kObjectStore : Disk::Kind::kPosix;
  World world{.random = random, .disk = Disk(disk_syncs ? kind : Disk::Kind::kIgnoresSync)};
  const auto draw_flag = [&] { return world.random.OneIn(2) ? "true" : "false"; };
  world.tables.push_back(
      {.location = "file:/hourly",
       .partitioned = true,
       .options = {{"sink.partition-commit.trigger", "partition-time"},
                   {"sink.partition-commit.delay", "1 h"},
                   {"sink.partition-commit.policy.kind", "success-file"},
                   {"partition.time-extractor.timestamp-pattern", "1970-01-01 $hr:00:00"},
                   {"inlet.compaction.on-commit", draw_flag()}}});
  if (world.random.OneIn(2)) {
    world.tables.push_back(
        {.location = "file:/plain", .options = {{"auto-compaction", draw_flag()}}});
  }
  if (world.random.OneIn(3)) world.checkpoint_directory = "file:/checkpoints";
  world.has_state = world.random.OneIn(2);
  world.fault_period = std::array{0, 100, 300}[world.random.Below(3)];
  return world;
}

// The rows that a reader sees now. It must never see one twice, nor part of a file.
Result<size_t> CountRows(const Disk& disk, const Table& table) {
  constexpr std::string_view kRowStart = R"({"id":)";
  std::set<int64_t> ids;
  for (const auto& [uri, content] : disk.files()) {
    if (!IsWithin(uri, table.location) || uri.find("/_") != std::string::npos) continue;
    const std::string& text = content->bytes;
    if (!text.ends_with("}\n")) return Error("{} is visible but not whole", uri);
    for (size_t at = 0; (at = text.find(kRowStart, at)) != std::string::npos;) {
      at += kRowStart.size();
      const int64_t id = *ParseInteger(text.substr(at, text.find_first_of(",}", at) - at));
      if (!ids.insert(id).second) return Error("row {} is in {} twice", id, table.location);
    }
  }
  return ids.size();
}

class Simulation {
 public:
  explicit Simulation(World world) : world_(std::move(world)) {}

  Result<Counts> Run() {
    for (int turn = 0; turn < kTurns; ++turn) {
      ARROW_RETURN_NOT_OK(TakeTurn());
      for (const Table& table : world_.tables) ARROW_RETURN_NOT_OK(CountRows(world_.disk, table));
    }
    instances_.clear();
    ARROW_RETURN_NOT_OK(RunToEnd());
    world_.disk.LosePower(world_.random);
    for (const Table& table : world_.tables) ARROW_RETURN_NOT_OK(CheckComplete(table));
    if (world_.has_state) ARROW_RETURN_NOT_OK(RunToEnd());
    return world_.counts;
  }

 private:
  Status TakeTurn() {
    Random& random = world_.random;
    if (instances_.empty() || (instances_.size() < kMostInstances && random.OneIn(4))) {
      instances_.push_back(std::make_unique<Instance>(world_, /*to_end=*/false));
    }
    // Mostly the newest runs. Short turns put one instance's calls between those of another.
    const auto chosen = random.OneIn(2) ? instances_.end() - 1
                                        : instances_.begin() + random.Below(instances_.size());
    if (!(*chosen)->Advance(1 + random.Below(random.OneIn(3) ? 8 : 160))) {
      ARROW_RETURN_NOT_OK((*chosen)->outcome());
      instances_.erase(chosen);
    } else if (random.OneIn(8)) {
      ++world_.counts["kills"];
      instances_.erase(chosen);
    } else if (random.OneIn(7)) {
      ++world_.counts["power losses"];
      instances_.clear();
      world_.disk.LosePower(random);
    }
    return Status::OK();
  }

  Status RunToEnd() {
    world_.fault_period = 0;
    Instance last(world_, /*to_end=*/true);
    last.Advance(INT64_MAX);
    ARROW_RETURN_NOT_OK(last.outcome());
    size_t state_files = 0;
    for (const auto& [uri, content] : world_.disk.files()) {
      if (BaseName(ParentUri(uri)) == "staging") return Error("{} was left behind", uri);
      if (BaseName(ParentUri(uri)) == "state") ++state_files;
    }
    if (state_files == world_.state_files) return Status::OK();
    return Error("{} state files are left, not {}", state_files, world_.state_files);
  }

  Status CheckComplete(const Table& table) const {
    ARROW_ASSIGN_OR_RAISE(const size_t rows, CountRows(world_.disk, table));
    if (rows != size_t{kSplits} * kRowsPerSplit) {
      return Error("{} has {} of {} rows", table.location, rows, kSplits * kRowsPerSplit);
    }
    for (const auto& [uri, content] : world_.disk.files()) {
      const std::string directory = ParentUri(uri);
      if (BaseName(directory).starts_with("hr=") && !world_.disk.Find(directory + "/_SUCCESS")) {
        return Error("{} was never committed", directory);
      }
    }
    return Status::OK();
  }

  World world_;
  std::vector<std::unique_ptr<Instance>> instances_;
};

}  // namespace

Result<Counts> Simulate(uint64_t seed, bool disk_syncs) {
  return Simulation(DrawWorld(seed, disk_syncs)).Run();
}

}  // namespace inlet::simulation
