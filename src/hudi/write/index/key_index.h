#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "hudi/write/index/record_arena.h"
#include "hudi/write/index/slot_table.h"

namespace inlet::hudi {

/// File groups are numbered below this.
inline constexpr uint32_t kNoGroup = (1U << 24) - 1;

struct IndexKey {
  IndexKey(uint32_t key_scope, std::string_view key_text)
      : scope(key_scope),
        text(key_text),
        hash(std::hash<std::string_view>()(text) + scope * 0x9E3779B97F4A7C15) {}

  /// The scope is the partition's number, or 0 in a global index.
  uint32_t scope;
  std::string_view text;
  uint64_t hash;
};

/// A KeyState is what the writer knows of a key, beside its ordering value.
struct KeyState {
  /// This numbers the key's last change in the ChangeBuffer. It is 0 if the key is as stored.
  uint64_t change : 52 = 0;
  /// A key that is not live was deleted, and its ordering value is the delete's.
  bool is_live : 1 = false;
  /// The commit of the last change put the key into its group, so no file has an older row of it.
  bool is_new : 1 = false;
  /// The key's ordering value once went down, so a file may hold a dead row that beats a new one.
  bool ordering_decreased : 1 = false;
  /// The ordering value went down between two changes within the last change's commit.
  bool ordering_decreased_in_commit : 1 = false;
  /// Another writer left several live rows of the key.
  bool has_duplicates : 1 = false;
  /// The last change was a delete without an ordering value, which any row beats.
  bool is_unconditional_delete : 1 = false;
};

/// A KeyIndex is an exact map from key to file group, state and ordering value. Keys never leave
/// it.
///
/// A key takes about 27 bytes plus its text and its ordering value. Beyond the memory given, the
/// oldest records go to disk first: a new key then still costs no read, and an old one costs one.
/// Only when the hash slots alone fill the memory do they follow. Any threads may Find while none
/// Puts.
class KeyIndex {
 public:
  /// An Entry is what Find reads and Put stores. Reusing one avoids allocations.
  class Entry {
   public:
    bool found() const { return found_; }
    /// The value is valid until the next Put.
    std::string_view ordering() const { return ordering_; }

    uint32_t group = kNoGroup;
    KeyState state;

   private:
    friend class KeyIndex;
    bool found_ = false;
    std::string_view ordering_;
    size_t position_ = 0;
    uint64_t address_ = 0;
    uint32_t room_bits_ = 0;
    std::string bytes_;
  };

  /// Without `is_scoped`, every key's scope is 0. `find_limit` returns how much memory the index
  /// may hold, and is asked again whenever the index has grown.
  KeyIndex(bool is_scoped, std::function<int64_t()> find_limit)
      : scope_bytes_(is_scoped ? sizeof(uint32_t) : 0), find_limit_(std::move(find_limit)) {}

  IndexKey KeyIn(uint32_t partition, std::string_view text) const {
    return {scope_bytes_ == 0 ? 0 : partition, text};
  }

  /// Reads the key's entry. A key that is not there gives an entry with the defaults.
  Status Find(const IndexKey& key, Entry* entry) const;
  /// Stores the group and state of the entry that Find gave for the key since the last Put.
  Status Put(const IndexKey& key, Entry* entry, std::string_view ordering);

  /// Prefetches what the coming keys need, for a loop that is about to find `keys[next]`.
  void Prefetch(std::span<const IndexKey> keys, size_t next) const;

  /// Spills what is above the limit. No entry may be between its Find and its Put.
  Status SpillExcess();
  int64_t resident_bytes() const { return slot_bytes_ + records_.resident_bytes(); }

 private:
  struct Header;
  /// There are many tables, so that growing one needs little memory, and some can stay in memory
  /// when others spill.
  static constexpr size_t kTables = 256;

  Status ReadRecord(uint64_t address, const IndexKey& key, Entry* entry) const;
  Status AddRecord(const IndexKey& key, const Entry& entry, std::string_view ordering);
  void WriteRecord(const IndexKey& key, const Entry& entry, uint32_t room_bits,
                   std::string_view ordering, char* record) const;
  size_t RecordBytes(const IndexKey& key, size_t ordering_bytes) const;

  size_t scope_bytes_;
  std::function<int64_t()> find_limit_;
  std::array<SlotTable, kTables> tables_;
  int64_t slot_bytes_ = tables_[0].resident_bytes() * int64_t{kTables};
  TempFile slot_file_{"Hudi keys beyond 'inlet.memory.limit'"};
  RecordArena records_;
};

}  // namespace inlet::hudi
