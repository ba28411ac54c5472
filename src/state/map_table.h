#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "state/map_page.h"
#include "state/record_table.h"

namespace inlet {

/// A map table gives each key a map, which is sorted by its own keys. With a TTL, each entry is
/// gone that long after its last write.
///
/// A map is a B+ tree of records. Most maps are one record, and a hot key's is read and written a
/// page at a time. Any call may evict, as those of RecordTable do, with the same rule for views.
class MapTable {
 public:
  /// A cursor reads one map in order. It copies each page, so its views stay valid until Next, and
  /// the state may be changed meanwhile. It need not show such changes.
  class Cursor {
   public:
    bool valid() const { return index_ < count_; }
    std::string_view key() const { return MapPage(page_).key(index_); }
    std::string_view value() const { return MapPage(page_)[index_].value; }
    void Next() {
      if (++index_ == count_ && next_page_) table_->Fill(*this, *std::exchange(next_page_, {}));
    }

   private:
    friend class MapTable;

    MapTable* table_ = nullptr;
    std::string owner_;
    int group_ = 0;
    std::string page_;
    int index_ = 0;
    int count_ = 0;
    /// The next page starts at this key.
    std::optional<std::string> next_page_;
  };

  /// The tables have one TTL, and they and the counter must outlive the map table.
  MapTable(RecordTable& roots, RecordTable& pages, int64_t& page_count)
      : roots_(roots), pages_(pages), page_count_(page_count) {}

  std::optional<std::string_view> Get(StateKey owner, std::string_view key);
  /// Returns whether the key is new.
  bool Put(StateKey owner, std::string_view key, std::string_view value);
  void Erase(StateKey owner, std::string_view key);
  void Clear(StateKey owner);

  /// Returns a cursor at the first entry whose key is not below `from`.
  Cursor Seek(StateKey owner, std::string_view from = {});
  std::optional<MapEntry> Last(StateKey owner);

  bool expires() const { return roots_.ttl().count() > 0; }

 private:
  /// A step is one page on the way from the root, and the entry in it that was followed.
  struct Step {
    RecordTable::Entry* page;
    int index;
  };

  /// Fills `path_` down to the leaf for the key, or the last leaf, and returns that leaf. Without
  /// `creates`, the last step has no page if that was never written or has expired.
  MapPage Descend(StateKey owner, std::optional<std::string_view> key, bool creates = false);
  void SplitFullPages(StateKey owner);
  /// Removes the leaf's expired entries, and then the leaf if it is empty. Returns true if it did
  /// either, so that the path no longer holds.
  bool Purge();
  void RemoveEmptyPages();
  void Fill(Cursor& cursor, std::string_view from);
  void ClearPage(StateKey owner, RecordTable& table, RecordTable::Entry* page);

  StateKey PageKey(StateKey owner, std::string_view number);
  /// Stores a new page, and returns its number.
  std::string AddPage(StateKey owner, std::string bytes);
  RecordTable& TableAt(size_t depth) { return depth == 0 ? roots_ : pages_; }

  RecordTable& roots_;
  RecordTable& pages_;
  int64_t& page_count_;
  std::vector<Step> path_;
  std::string page_key_;
};

}  // namespace inlet
