// An inner page's values are the numbers of its children, and its first key counts as the lowest
// possible. Pages are never merged, only removed when they are empty. A write stamps every page on
// its path, so a page expires only after all below it, and a missing page is an empty one.
#include "state/map_table.h"

namespace inlet {
namespace {

constexpr int kMostEntriesOfPage = 64;
constexpr size_t kMostBytesOfPage = 4096;

MapPage PageOf(const RecordTable::Entry* entry) {
  const bool exists = entry != nullptr && entry->second.exists;
  return MapPage(exists ? entry->second.value : std::string_view());
}

bool IsFull(const MapPage& page) {
  if (page.size() > kMostEntriesOfPage) return true;
  return page.offset(page.size()) > kMostBytesOfPage && page.size() >= (page.is_leaf() ? 2 : 8);
}

/// Returns the shortest key that is above `low` and not above `high`.
std::string_view Separator(std::string_view low, std::string_view high) {
  return high.substr(0, std::ranges::mismatch(low, high).in2 - high.begin() + 1);
}

}  // namespace

StateKey MapTable::PageKey(StateKey owner, std::string_view number) {
  return {page_key_.assign(owner.bytes).append(number), owner.group};
}

MapPage MapTable::Descend(StateKey owner, std::optional<std::string_view> key, bool creates) {
  roots_.context().MaybeEvict();
  path_.clear();
  for (RecordTable::Entry* entry = creates ? &roots_.Open(owner) : roots_.Find(owner);;) {
    const MapPage page = PageOf(entry);
    if (page.is_leaf()) {
      path_.push_back({entry, key ? page.LowerBound(*key) : page.size() - 1});
      return page;
    }
    int index = key ? page.LowerBound(*key, /*first=*/1) : page.size();
    if (index == page.size() || page.key(index) != *key) --index;
    path_.push_back({entry, index});
    const StateKey child = PageKey(owner, page[index].value);
    entry = creates ? &pages_.Open(child) : pages_.Find(child);
  }
}

std::optional<std::string_view> MapTable::Get(StateKey owner, std::string_view key) {
  const MapPage leaf = Descend(owner, key);
  if (path_.back().index == leaf.size()) return std::nullopt;
  const MapEntry entry = leaf[path_.back().index];
  if (entry.key != key || roots_.HasExpired(entry.written)) return std::nullopt;
  return entry.value;
}

bool MapTable::Put(StateKey owner, std::string_view key, std::string_view value) {
  const MapPage leaf = Descend(owner, key, /*creates=*/true);
  const int index = path_.back().index;
  const bool is_there = index < leaf.size() && leaf.key(index) == key;
  const bool is_new = !is_there || roots_.HasExpired(leaf[index].written);
  const MapEntry entry{key, value, roots_.context().now};
  for (size_t depth = 0; depth < path_.size(); ++depth) {
    TableAt(depth).Write(*path_[depth].page, [&](std::string& page) {
      if (depth + 1 == path_.size()) SplicePage(page, index, is_there ? 1 : 0, &entry);
    });
  }
  if (IsFull(PageOf(path_.back().page)) && !Purge()) SplitFullPages(owner);
  return is_new;
}

std::string MapTable::AddPage(StateKey owner, std::string bytes) {
  std::string number;
  AppendBigEndian(++page_count_, &number);
  pages_.Write(pages_.Add(PageKey(owner, number)), [&](std::string& page) { page.swap(bytes); });
  return number;
}

void MapTable::SplitFullPages(StateKey owner) {
  for (size_t depth = path_.size(); depth-- > 0;) {
    const Step& step = path_[depth];
    const MapPage page = PageOf(step.page);
    if (!IsFull(page)) return;
    // A map that grows at its end leaves full pages behind.
    const int middle = step.index == page.size() - 1 ? step.index : page.size() / 2;
    const std::string separator(page.is_leaf() ? Separator(page.key(middle - 1), page.key(middle))
                                               : page.key(middle));
    std::string low = SlicePage(page, 0, middle);
    const std::string high_number = AddPage(owner, SlicePage(page, middle, page.size()));
    const MapEntry high{separator, high_number};
    if (depth == 0) {
      const std::string low_number = AddPage(owner, std::exchange(low, EmptyInnerPage()));
      const MapEntry first{{}, low_number};
      SplicePage(low, 0, /*removed=*/0, &first);
      SplicePage(low, 1, /*removed=*/0, &high);
    } else {
      Step& parent = path_[depth - 1];
      TableAt(depth - 1).Write(*parent.page, [&](std::string& bytes) {
        SplicePage(bytes, ++parent.index, /*removed=*/0, &high);
      });
    }
    TableAt(depth).Write(*step.page, [&](std::string& bytes) { bytes.swap(low); });
  }
}

void MapTable::Erase(StateKey owner, std::string_view key) {
  const MapPage leaf = Descend(owner, key);
  const auto [page, index] = path_.back();
  if (index == leaf.size() || leaf.key(index) != key) return;
  TableAt(path_.size() - 1).Write(*page, [&](std::string& bytes) {
    SplicePage(bytes, index, /*removed=*/1, nullptr);
  });
  RemoveEmptyPages();
}

void MapTable::RemoveEmptyPages() {
  for (size_t depth = path_.size(); depth-- > 0 && PageOf(path_[depth].page).size() == 0;) {
    if (path_[depth].page != nullptr) TableAt(depth).Erase(*path_[depth].page);
    if (depth == 0) return;
    const Step& parent = path_[depth - 1];
    TableAt(depth - 1).Write(*parent.page, [&](std::string& bytes) {
      SplicePage(bytes, parent.index, /*removed=*/1, nullptr);
    });
  }
}

bool MapTable::Purge() {
  RecordTable::Entry* leaf = path_.back().page;
  bool has_changed = leaf == nullptr && path_.size() > 1;
  for (int index = expires() ? PageOf(leaf).size() : 0; index-- > 0;) {
    if (!roots_.HasExpired(PageOf(leaf)[index].written)) continue;
    has_changed = true;
    TableAt(path_.size() - 1).Write(*leaf, [&](std::string& bytes) {
      SplicePage(bytes, index, /*removed=*/1, nullptr);
    });
  }
  if (has_changed) RemoveEmptyPages();
  return has_changed;
}

void MapTable::Clear(StateKey owner) {
  roots_.context().MaybeEvict();
  ClearPage(owner, roots_, roots_.Find(owner));
}

void MapTable::ClearPage(StateKey owner, RecordTable& table, RecordTable::Entry* page) {
  if (page == nullptr) return;
  const std::string bytes = PageOf(page).is_leaf() ? "" : page->second.value;
  table.Erase(*page);
  const MapPage inner(bytes);
  for (int index = 0; index < inner.size(); ++index) {
    roots_.context().MaybeEvict();
    ClearPage(owner, pages_, pages_.Find(PageKey(owner, inner[index].value)));
  }
}

MapTable::Cursor MapTable::Seek(StateKey owner, std::string_view from) {
  Cursor cursor;
  cursor.table_ = this;
  cursor.owner_ = owner.bytes;
  cursor.group_ = owner.group;
  Fill(cursor, from);
  return cursor;
}

void MapTable::Fill(Cursor& cursor, std::string_view from) {
  for (std::string later;;) {
    const MapPage leaf = Descend({cursor.owner_, cursor.group_}, from);
    if (Purge()) continue;
    for (size_t depth = path_.size() - 1; depth-- > 0 && !cursor.next_page_;) {
      const MapPage inner = PageOf(path_[depth].page);
      if (path_[depth].index + 1 < inner.size())
        cursor.next_page_ = inner.key(path_[depth].index + 1);
    }
    cursor.index_ = path_.back().index;
    cursor.count_ = leaf.size();
    if (cursor.valid()) cursor.page_ = path_.back().page->second.value;
    if (cursor.valid() || !cursor.next_page_) return;
    from = later = *std::exchange(cursor.next_page_, {});
  }
}

std::optional<MapEntry> MapTable::Last(StateKey owner) {
  while (true) {
    const MapPage leaf = Descend(owner, std::nullopt);
    if (Purge()) continue;
    return leaf.size() > 0 ? std::optional(leaf[leaf.size() - 1]) : std::nullopt;
  }
}

}  // namespace inlet
