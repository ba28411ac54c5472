#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "state/cached_table.h"
#include "state/record.h"

namespace inlet {

/// A record table maps keys to values. With a TTL, a value is gone that long after its last write.
///
/// Get, Put and Erase may evict records of any table of the task. So a view of the state is valid
/// only until the next such call, and must not be an argument of one.
class RecordTable : public CachedTable {
 public:
  struct Record {
    std::string value;
    int64_t written = 0;
    uint64_t used = 0;
    /// This is the record's place in the list of changes, or -1.
    int32_t change = -1;
    uint16_t group = 0;
    bool exists = false;
    bool is_stored = false;
  };
  using Entry = std::pair<const std::string, Record>;

  /// A TTL of 0 means none. The context must outlive the table.
  RecordTable(CacheContext& context, std::string prefix, Duration ttl);

  std::optional<std::string_view> Get(StateKey key);
  void Put(StateKey key, std::string_view value);
  void Erase(StateKey key);

  /// These evict nothing, so their entries stay in place until the next call that may.
  /// Find returns null, and Open an entry that does not exist yet, if the key has no value.
  Entry* Find(StateKey key);
  Entry& Open(StateKey key);
  /// Opens a key that has never had a value, without asking the database.
  Entry& Add(StateKey key) { return Use(Load(key, /*may_be_stored=*/false)); }
  /// Calls `change` with the value, which is empty if there was none, and notes the write.
  template <typename Change>
  void Write(Entry& entry, Change change) {
    std::string& value = entry.second.value;
    const auto [size, capacity] = std::pair(value.size(), value.capacity());
    if (!entry.second.exists) value.clear();
    change(value);
    unwritten_bytes_ += std::ssize(value) - static_cast<int64_t>(size);
    context_.bytes += static_cast<int64_t>(value.capacity() - capacity);
    NoteWrite(entry);
  }
  void Erase(Entry& entry);

  Duration ttl() const { return ttl_; }
  bool HasExpired(int64_t written) const {
    return ttl_.count() > 0 && written <= context_.now - ttl_.count();
  }
  CacheContext& context() const { return context_; }

  bool is_dirty() const override { return !changes_.empty(); }
  void WriteBack(Database::Writer& writer, uint64_t before) override;
  void Evict(uint64_t before) override;
  void CountUse(UseHistogram& histogram) const override;
  int64_t unwritten_bytes() const override { return unwritten_bytes_; }

 private:
  Entry* FindCached(std::string_view key);
  void Forget(Entry& entry);
  Entry& Load(StateKey key, bool may_be_stored = true);
  Entry& Use(Entry& entry);
  void NoteWrite(Entry& entry);
  void NoteChange(Entry& entry);
  void ForgetChange(Record& record);

  CacheContext& context_;
  const std::string prefix_;
  const Duration ttl_;
  absl::node_hash_map<std::string, Record> records_;
  /// An operator mostly uses one key several times in a row.
  Entry* last_used_ = nullptr;
  std::vector<Entry*> changes_;
  /// While every record is cached, a key that is not needs no look-up in the database.
  bool is_complete_;
  int64_t unwritten_bytes_ = 0;
  std::string stored_key_;
  std::string stored_record_;
};

}  // namespace inlet
