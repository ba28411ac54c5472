#pragma once

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "storage/storage.h"

namespace inlet::simulation {

/// A Random draws the same numbers with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}
  int Below(size_t limit) { return static_cast<int>(engine_() % limit); }
  bool OneIn(size_t count) { return Below(count) == 0; }

 private:
  std::mt19937_64 engine_;
};

/// Files in memory, which keep through a power loss only what Storage promises.
class Disk {
 public:
  enum class Kind {
    kPosix,
    /// Every call is durable, and a move is a copy and then a delete.
    kObjectStore,
    /// Breaks the promise, to show that the simulation can tell.
    kIgnoresSync,
  };
  struct Content {
    std::string bytes;
    bool synced = false;
  };
  /// By URI. A directory exists while it has a file.
  using Files = std::map<std::string, std::shared_ptr<Content>>;

  explicit Disk(Kind kind) : kind_(kind) {}

  Kind kind() const { return kind_; }
  const Files& files() const { return files_; }
  /// Returns the file, or null if there is none.
  std::shared_ptr<Content> Find(const std::string& uri) const;

  /// Changes names at once and together; null deletes. They are durable when `directory` is synced.
  void Change(std::string directory, Files names);
  void Sync(const std::string& directory);
  /// Keeps some of the changes that were not synced, and part of the bytes.
  void LosePower(Random& random);

 private:
  struct Unsynced {
    std::string directory;
    Files names;
  };

  Kind kind_;
  Files files_;
  Files durable_;
  std::vector<Unsynced> unsynced_;
};

enum class Fate { kWorks, kFails, kLosesReply };

/// Asked before each step, and may take its time. A claim is the deciding step of WriteIfAbsent.
using FateSource = std::function<Fate(bool is_claim)>;

/// Returns one process's view of a disk.
std::shared_ptr<Storage> MakeSimulatedStorage(Disk& disk, FateSource next_fate);

}  // namespace inlet::simulation
