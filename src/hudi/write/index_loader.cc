#include "hudi/write/index_loader.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <cstring>

#include "base/log.h"
#include "base/text.h"
#include "types/rows.h"

namespace inlet::hudi {
namespace {

/// The list of a doubled key's groups is the ordering value of a key that no row can have, since
/// 0xFF is not in UTF-8. It so spills like the rest.
std::string CopiesKey(const IndexKey& key) { return std::string(key.text) + '\xFF'; }

std::vector<uint32_t> DecodeCopies(std::string_view bytes) {
  std::vector<uint32_t> groups(bytes.size() / sizeof(uint32_t));
  bytes.copy(reinterpret_cast<char*>(groups.data()), bytes.size());
  return groups;
}

}  // namespace

Result<std::vector<uint32_t>> FindCopies(const KeyIndex& index, const IndexKey& key) {
  KeyIndex::Entry list;
  ARROW_RETURN_NOT_OK(index.Find({key.scope, CopiesKey(key)}, &list));
  return DecodeCopies(list.ordering());
}

Status IndexLoader::LoadFor(const std::vector<uint32_t>& partitions,
                            const std::vector<uint32_t>& buckets) {
  if (config_.global_index && !std::exchange(has_loaded_table_, true)) {
    for (const auto& [path, groups] : table_.view().partitions()) {
      ARROW_RETURN_NOT_OK(LoadPartition(paths_.Number(path)));
    }
  }
  for (size_t row = 0; row < partitions.size(); ++row) {
    if (!groups_.Knows(partitions[row])) ARROW_RETURN_NOT_OK(LoadPartition(partitions[row]));
    if (config_.keys.buckets == 0) continue;
    ARROW_ASSIGN_OR_RAISE(const uint32_t group, groups_.ForBucket(partitions[row], buckets[row]));
    if (!groups_[group].is_indexed) ARROW_RETURN_NOT_OK(LoadGroup(group));
  }
  return Status::OK();
}

Status IndexLoader::LoadEveryBucket(uint32_t partition) {
  if (!whole_partitions_.insert(partition).second) return Status::OK();
  for (const FileSlice& slice : table_.view().Snapshot(paths_.path(partition))) {
    const std::optional<uint32_t> group = groups_.Find(partition, slice.file_id);
    if (group && !groups_[*group].is_indexed) ARROW_RETURN_NOT_OK(LoadGroup(*group));
  }
  return Status::OK();
}

Status IndexLoader::LoadPartition(uint32_t partition) {
  std::vector<FileSlice> slices;
  if (!config_.replaces) slices = table_.view().Snapshot(paths_.path(partition));
  ARROW_ASSIGN_OR_RAISE(const auto added, groups_.AddPartition(partition, slices));
  // Other writers have the partition's other buckets.
  if (config_.keys.buckets > 0) return Status::OK();
  for (const uint32_t group : added) ARROW_RETURN_NOT_OK(LoadGroup(group));
  return Status::OK();
}

Status IndexLoader::LoadGroup(uint32_t number) {
  FileGroups::Group& group = groups_[number];
  group.is_indexed = true;
  const FileGroup* files = table_.view().Find(paths_.path(group.partition), group.file_id);
  if (files == nullptr) return GroupWasReplaced(group.file_id);
  group.has_pending_clustering = !files->pending_clustering.empty();
  const FileSlice slice = files->Snapshot();

  Fields columns = {{std::string(kRecordKeyColumn), Type::String()}};
  for (const Field& field : config_.schema.fields()) {
    if (field.name == config_.keys.ordering_field) columns.push_back(field);
  }
  ARROW_ASSIGN_OR_RAISE(const RowStream stream, table_.MergedWithShadowed(slice, columns));
  std::vector<IndexKey> keys;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, stream->Next());
    if (rows == nullptr) break;
    const auto& texts = static_cast<const arrow::StringArray&>(*rows->columns().front());
    const RowKind* kinds = FindRowKinds(*rows);
    std::shared_ptr<arrow::BinaryArray> ordering;
    if (columns.size() > 1) {
      ARROW_ASSIGN_OR_RAISE(ordering, EncodeOrdering({rows->column(1)}));
    }
    keys.clear();
    for (int64_t row = 0; row < texts.length(); ++row) {
      keys.push_back(index_.KeyIn(group.partition, texts.GetView(row)));
    }
    for (int64_t row = 0; row < std::ssize(keys); ++row) {
      index_.Prefetch(keys, row);
      const std::string_view value = ordering == nullptr ? "" : ordering->GetView(row);
      ARROW_RETURN_NOT_OK(index_.Find(keys[row], &entry_));
      ARROW_RETURN_NOT_OK(kinds != nullptr && kinds[row] == RowKind::kDelete
                              ? AddShadowedRow(keys[row], number, value)
                              : AddLiveRow(keys[row], number, value));
    }
  }

  if (!slice.base) return Status::OK();
  int64_t base_rows = group.rows;
  if (!slice.logs.empty()) {
    const std::string uri = config_.table.FileUri(slice.partition, slice.base->name);
    ARROW_ASSIGN_OR_RAISE(const auto footer, ReadBaseFileFooter(*config_.table.storage, uri));
    base_rows = footer.rows;
  }
  groups_.Measure(number, base_rows, slice.base->size);
  return Status::OK();
}

// Live and shadowed rows of a key give the same entry in any order.

Status IndexLoader::AddLiveRow(const IndexKey& key, uint32_t group, std::string_view ordering) {
  if (entry_.state.is_live) return AddCopy(key, group, ordering);
  ++groups_[group].rows;
  entry_.state.ordering_decreased |= ordering < entry_.ordering();
  entry_.state.is_live = true;
  entry_.group = group;
  return index_.Put(key, &entry_, ordering);
}

Status IndexLoader::AddShadowedRow(const IndexKey& key, uint32_t group, std::string_view ordering) {
  if (entry_.found() && ordering <= entry_.ordering()) return Status::OK();
  if (entry_.state.is_live) {
    entry_.state.ordering_decreased = true;
    return index_.Put(key, &entry_, entry_.ordering());
  }
  entry_.group = group;
  return index_.Put(key, &entry_, ordering);
}

Status IndexLoader::AddCopy(const IndexKey& key, uint32_t group, std::string_view ordering) {
  const uint32_t first_partition = groups_[entry_.group].partition;
  if (config_.is_index_assumed && groups_[group].partition != first_partition) {
    return Error(
        "the Hudi table at {} has the key '{}' in the partitions '{}' and '{}', so the script must "
        "choose an index. Set 'index.global.enabled' = 'false' if a key is unique only in its "
        "partition, as with Spark's indexes; or 'true', and a change to a key replaces its rows "
        "in every partition",
        config_.table.uri, Excerpt(key.text), Excerpt(paths_.path(first_partition)),
        Excerpt(paths_.path(groups_[group].partition)));
  }
  if (!std::exchange(has_warned_, true)) {
    LogWarning(
        "{}: the key '{}' is stored more than once; a change to such a key replaces all its rows",
        config_.table.uri, Excerpt(key.text));
  }
  // The copy with the highest value is the one to beat.
  const uint32_t first_group = entry_.group;
  const bool is_higher = ordering > entry_.ordering();
  entry_.state.has_duplicates = true;
  if (is_higher) entry_.group = group;
  ARROW_RETURN_NOT_OK(index_.Put(key, &entry_, is_higher ? ordering : entry_.ordering()));

  const std::string text = CopiesKey(key);
  const IndexKey list(key.scope, text);
  ARROW_RETURN_NOT_OK(index_.Find(list, &entry_));
  std::vector<uint32_t> copies = DecodeCopies(entry_.ordering());
  if (copies.empty()) copies.push_back(first_group);
  if (std::ranges::count(copies, group) >= 2) return Status::OK();
  copies.push_back(group);
  ++groups_[group].rows;
  return index_.Put(list, &entry_,
                    {reinterpret_cast<const char*>(copies.data()), copies.size() * sizeof group});
}

}  // namespace inlet::hudi
