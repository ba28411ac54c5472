#include <atomic>
#include <fstream>
#include <map>
#include <random>

#include "base/testing.h"
#include "state/state_store.h"
#include "storage/local_storage.h"

namespace inlet {
namespace {

using ::testing::IsEmpty;
using ::testing::Optional;

constexpr int kGroups = 12;
constexpr const char* kId = "aaaaaaaaaaaa";
constexpr const char* kOtherId = "bbbbbbbbbbbb";

StateKey KeyOf(const std::string& bytes) {
  return {bytes, static_cast<int>(std::hash<std::string>()(bytes) % kGroups)};
}

/// A state task is a store with one table of each kind.
struct StateTask {
  StateTask(KeyGroupRange range, MemoryBudget& memory, const std::atomic<int64_t>& now)
      : groups(range),
        store({range, &scratch, &memory, /*store_count=*/1, [&now] { return now.load(); }}) {}

  void Open(const std::string& id, Duration ttl) {
    const OperatorState state(store, id);
    records = &state.OpenRecords('r', ttl);
    maps = &state.OpenMaps('m', ttl);
    queue = &state.OpenQueue('q');
  }

  KeyGroupRange groups;
  ScratchDirectory scratch;
  StateStore store;
  RecordTable* records = nullptr;
  MapTable* maps = nullptr;
  TimeQueue* queue = nullptr;
};

class StateTest : public ::testing::Test {
 protected:
  Status Start(int task_count, int64_t memory_bytes = 1 << 30, Duration ttl = {},
               const std::string& id = kId) {
    tasks.clear();
    memory.emplace(memory_bytes);
    ++run;
    for (int task = 0; task < task_count; ++task) {
      const KeyGroupRange groups{task * kGroups / task_count, (task + 1) * kGroups / task_count};
      StateTask& started = *tasks.emplace_back(std::make_unique<StateTask>(groups, *memory, now));
      ARROW_RETURN_NOT_OK(started.store.Restore(folder, {{saved, {id}}}));
      started.Open(id, ttl);
    }
    return Status::OK();
  }

  void Checkpoint() {
    saved.clear();
    for (const auto& task : tasks) {
      ASSERT_OK(task->store.BeginSnapshot(folder, fmt::format("{}-{}", run, task->groups.first)));
      saved.push_back(Must(task->store.FinishSnapshot(std::chrono::hours(1))).value());
    }
  }

  StateTask& TaskOf(StateKey key) {
    return **std::ranges::find_if(tasks,
                                  [&](auto& task) { return task->groups.Contains(key.group); });
  }

  void Advance(int64_t millis) {
    now += millis;
    for (const auto& task : tasks) task->store.ReadClock();
  }

  /// Stores records that do not compress.
  void Fill(int first, int end) {
    std::mt19937_64 random(first);
    for (int number = first; number < end; ++number) {
      const std::string key = fmt::format("{:08}", number);
      TaskOf(KeyOf(key)).records->Put(KeyOf(key), fmt::format("{:x}{:x}", random(), random()));
    }
  }

  int64_t FolderBytes() {
    int64_t bytes = 0;
    for (const FileInfo& file : Must(storage->List(folder.uri()))) bytes += file.size;
    return bytes;
  }

  TemporaryDirectory directory;
  std::shared_ptr<Storage> storage = MakeLocalStorage();
  StateFolder folder{*storage, "file://" + directory.path()};
  std::atomic<int64_t> now = 1'000'000;
  std::optional<MemoryBudget> memory;
  std::vector<std::unique_ptr<StateTask>> tasks;
  std::vector<StateSnapshot> saved;
  int run = 0;
};

/// A state model is what the tables should hold.
struct StateModel {
  struct Value {
    std::string bytes;
    int64_t written = 0;
  };
  using Map = std::map<std::string, Value>;

  Map records;
  std::map<std::string, Map> maps;
  std::map<int, std::multimap<int64_t, std::string>> queues;
};

class StateModelTest : public StateTest, public ::testing::WithParamInterface<int> {
 protected:
  int Draw(int count) { return static_cast<int>(random_() % count); }
  std::string DrawValue() {
    return std::string(Draw(20) == 0 ? Draw(3000) : Draw(30), static_cast<char>('a' + Draw(26)));
  }

  bool IsLive(const StateModel::Value& value) const {
    return ttl.count() == 0 || value.written > now - ttl.count();
  }
  std::optional<std::string_view> Find(const StateModel::Map& map, const std::string& key) const {
    const auto found = map.find(key);
    if (found == map.end() || !IsLive(found->second)) return std::nullopt;
    return found->second.bytes;
  }

  void ChangeRecord() {
    const std::string key = fmt::format("{:04}", Draw(2000));
    RecordTable& table = *TaskOf(KeyOf(key)).records;
    ASSERT_EQ(table.Get(KeyOf(key)), Find(model.records, key));
    if (Draw(3) == 0) {
      table.Erase(KeyOf(key));
      model.records.erase(key);
    } else {
      table.Put(KeyOf(key), (model.records[key] = {DrawValue(), now}).bytes);
    }
  }

  // Two of the maps are hot, and grow to several levels.
  void ChangeMap() {
    const std::string name = fmt::format("{:03}", Draw(4) == 0 ? Draw(200) : Draw(2));
    const StateKey owner = KeyOf(name);
    MapTable& table = *TaskOf(owner).maps;
    StateModel::Map& map = model.maps[name];
    const std::string key = std::to_string(Draw(20000));
    const int action = Draw(2000);
    if (action == 0 && Draw(10) == 0) {
      table.Clear(owner);
      map.clear();
    } else if (action < 100) {
      CheckScan(name, key, /*erases=*/action < 10);
    } else if (action < 300) {
      ASSERT_EQ(table.Get(owner, key), Find(map, key));
      table.Erase(owner, key);
      map.erase(key);
    } else {
      const bool is_new = !Find(map, key);
      ASSERT_EQ(table.Put(owner, key, (map[key] = {DrawValue(), now}).bytes), is_new);
    }
  }

  void CheckScan(const std::string& name, const std::string& from, bool erases) {
    const StateKey owner = KeyOf(name);
    MapTable& table = *TaskOf(owner).maps;
    StateModel::Map& map = model.maps[name];
    std::erase_if(map, [&](const auto& entry) { return !IsLive(entry.second); });
    auto expected = map.lower_bound(from);
    MapTable::Cursor at = table.Seek(owner, from);
    for (int count = 0; count < 150 && expected != map.end(); ++count, at.Next()) {
      ASSERT_TRUE(at.valid());
      ASSERT_EQ(at.key(), expected->first);
      ASSERT_EQ(at.value(), expected->second.bytes);
      if (erases) table.Erase(owner, at.key());
      expected = erases ? map.erase(expected) : std::next(expected);
    }
    ASSERT_EQ(at.valid(), expected != map.end());
    ASSERT_EQ(table.Last(owner).value_or(MapEntry()).key, map.empty() ? "" : map.rbegin()->first);
  }

  // Entries of one time keep their order within a key group.
  void ChangeQueue() {
    const int group = Draw(kGroups);
    StateTask& task = TaskOf({{}, group});
    if (Draw(100) > 0) {
      const auto entry = model.queues[group].emplace(Draw(1000) - 500, DrawValue());
      return task.queue->Push({entry->first, group, entry->second});
    }
    const int64_t until = Draw(600) - 500;
    int64_t last = INT64_MIN;
    while (const std::optional<TimeQueue::Entry> entry = task.queue->Pop(until)) {
      auto& queue = model.queues[entry->group];
      ASSERT_GE(entry->time, std::exchange(last, entry->time));
      ASSERT_FALSE(queue.empty());
      ASSERT_EQ(entry->time, queue.begin()->first);
      ASSERT_EQ(entry->value, queue.begin()->second);
      queue.erase(queue.begin());
    }
    for (const auto& [each, queue] : model.queues) {
      ASSERT_TRUE(!task.groups.Contains(each) || queue.empty() || queue.begin()->first > until);
    }
  }

  const Duration ttl{GetParam() % 3 == 0 ? 2000 : 0};
  StateModel model;

 private:
  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
};

TEST_P(StateModelTest, TablesEqualTheModelAcrossEvictionsCrashesAndRescales) {
  StateModel at_checkpoint;
  for (int attempt = 0; attempt < 6; ++attempt) {
    ASSERT_OK(Start(1 + Draw(3), Draw(3) == 0 ? 1 << 30 : 2 << 20, ttl));
    model = at_checkpoint;
    for (int step = 0; step < 12000; ++step) {
      const int action = Draw(4);
      ASSERT_NO_FATAL_FAILURE(action == 0   ? ChangeRecord()
                              : action == 1 ? ChangeQueue()
                                            : ChangeMap());
      if (Draw(100) == 0) Advance(Draw(20));
      if (Draw(2500) > 0) continue;
      ASSERT_NO_FATAL_FAILURE(Checkpoint());
      at_checkpoint = model;
    }
    for (const auto& task : tasks) ASSERT_OK(task->store.status());
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, StateModelTest, ::testing::Range(0, 6));

TEST_F(StateTest, CachesStayWithinTheBudget) {
  ASSERT_OK(Start(1, 4 << 20));
  for (int first = 0; first < 100'000; first += 1000) {
    Fill(first, first + 1000);
    ASSERT_LE(memory->reserved(), memory->capacity());
  }
  EXPECT_GT(tasks[0]->store.ApproximateBytes(kId), 3'000'000);
  EXPECT_TRUE(tasks[0]->records->Get(KeyOf("00000000")));
}

TEST_F(StateTest, ASnapshotUploadsOnlyWhatChanged) {
  ASSERT_OK(Start(1));
  Fill(0, 100'000);
  Checkpoint();
  const int64_t whole = FolderBytes();
  Checkpoint();
  EXPECT_EQ(FolderBytes(), whole);
  ASSERT_OK(Start(1));
  Fill(0, 100);
  Checkpoint();
  EXPECT_GT(FolderBytes(), whole);
  EXPECT_LT(FolderBytes() - whole, whole / 100);
}

TEST_F(StateTest, StateThatCameAndWentNeedsNoFile) {
  ASSERT_OK(Start(1));
  tasks[0]->maps->Put(KeyOf("a"), "b", "c");
  tasks[0]->queue->Push({1, 0, "timer"});
  tasks[0]->maps->Clear(KeyOf("a"));
  EXPECT_TRUE(tasks[0]->queue->Pop(1));
  Checkpoint();
  EXPECT_THAT(saved[0].files, IsEmpty());
}

TEST_F(StateTest, TheStateOfAnOperatorThatIsGoneIsDropped) {
  ASSERT_OK(Start(1));
  tasks[0]->records->Put(KeyOf("a"), "old");
  tasks[0]->Open(kOtherId, {});
  tasks[0]->records->Put(KeyOf("a"), "kept");
  Checkpoint();
  ASSERT_OK(Start(1, 1 << 30, {}, kOtherId));
  EXPECT_THAT(tasks[0]->records->Get(KeyOf("a")), Optional(std::string_view("kept")));
  Checkpoint();
  ASSERT_OK(Start(1));
  EXPECT_EQ(tasks[0]->records->Get(KeyOf("a")), std::nullopt);
}

TEST_F(StateTest, AMissingOrDamagedFileIsNamed) {
  ASSERT_OK(Start(1));
  Fill(0, 100);
  Checkpoint();
  for (const StateFile& file : saved[0].files) {
    const std::string path = directory.path() + "/" + file.name;
    std::filesystem::copy_file(path, path + ".copy");
    std::fstream(path).seekp(file.size / 2) << "damage";
    EXPECT_OK(folder.Verify(saved, /*reads=*/false));
    EXPECT_ERROR(folder.Verify(saved, /*reads=*/true), file.name + " is damaged");
    EXPECT_ERROR(Start(1), file.name + " is damaged");
    std::filesystem::remove(path);
    EXPECT_ERROR(folder.Verify(saved, /*reads=*/false), file.name + " is missing");
    EXPECT_ERROR(Start(2), file.name + " is missing");
    std::filesystem::rename(path + ".copy", path);
  }
  EXPECT_OK(Start(1));
}

}  // namespace
}  // namespace inlet
