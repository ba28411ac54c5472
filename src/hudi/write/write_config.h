#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/memory_budget.h"
#include "hudi/files/base_file.h"
#include "hudi/files/delete_block.h"
#include "hudi/files/schema.h"
#include "hudi/timeline/table_config.h"
#include "hudi/write/keys/key_config.h"

namespace inlet::hudi {

/// A WriteConfig says what a TableWriter does with rows. The table's type chooses between rewrites
/// and logs.
struct WriteConfig {
  /// The table must exist on storage.
  Table table;
  /// These are the columns of the batches. A change stream has the row kind after them.
  Fields declared;
  /// The schema comes from Derive or Evolve with `declared`. If it has the operation column, and
  /// the table is merge-on-read, every change is logged (`changelog.enabled`).
  TableSchema schema;
  KeyConfig keys;

  /// Append mode (insert and bulk_insert) has no index and no merging, so any number of writers may
  /// run. It is ignored with the bucket index, whose one file group for each bucket is always
  /// merged.
  bool appends = false;
  /// In append mode, whether small files are rewritten with more rows (`write.insert.cluster`).
  /// Each partition's rows must then go to one writer.
  bool appends_to_small_files = false;
  /// In append mode, whether only the winner among a commit's rows of one key is added.
  bool precombines = false;
  /// This is INSERT OVERWRITE: stored rows are not looked at, and all rows go to new file groups.
  bool replaces = false;
  /// Whether the overwrite replaces every partition, so that the stored layout does not matter.
  bool replaces_table = false;
  /// Whether a key is unique in the table, rather than in a partition. The bucket index ignores it.
  bool global_index = true;
  /// Whether `global_index` is only the default, so that a key in several partitions is an error.
  bool is_index_assumed = false;
  /// Whether the later row always wins, although readers merge by the ordering field.
  bool later_row_wins = false;
  /// With OverwriteWithLatestAvroPayload, ordering values count only among the rows of one commit.
  bool overwrites_stored = false;
  /// In merge-on-read, this puts every new key into a base file, by a rewrite if its file group
  /// exists, because Spark's indexes find no key in a log. If unset, it is on where Spark made the
  /// table.
  std::optional<bool> inserts_to_base_files;
  /// Whether a base file that repeats stored rows gets a log of its changes; see kept_changes.h.
  bool keeps_changes = false;

  /// A file group that is under `small_file_bytes` takes new keys until it reaches
  /// `max_file_bytes`.
  int64_t small_file_bytes = int64_t{100} << 20;
  int64_t max_file_bytes = int64_t{120} << 20;
  BaseFileOptions base_file;
  int64_t log_block_bytes = 16 << 20;
  DeleteEncoding delete_encoding = DeleteEncoding::kKryo;

  /// Files are written into this folder, or into one below it if two partitions share a file id.
  std::string staging_uri;
  /// These make the write token, `<task>-<task_count>-<attempt>`.
  int task = 0;
  int task_count = 1;
  int64_t attempt = 0;
  /// A Flush writes this many file groups at once.
  int threads = 1;
  /// The index and the buffered rows draw on this budget. What does not fit goes to temporary
  /// files.
  MemoryBudget* memory = nullptr;
  /// This sizes the buffers for reading and writing files. Without a budget, it also bounds the
  /// index and the buffered rows together.
  int64_t memory_bytes = int64_t{128} << 20;

  bool merges_on_read() const { return table.config.type == TableType::kMergeOnRead; }
  bool logs_every_change() const { return merges_on_read() && schema.has_operation(); }
  /// Returns whether new keys go into base files. Spark does not need that with the bucket index,
  /// and cannot write a changelog table at all.
  bool rewrites_for_new_keys() const {
    // Flink's key generators have `Avro` in their names, and Spark's do not.
    const std::string& generator = table.config.key_generator;
    const bool is_sparks = !generator.empty() && generator.find("Avro") == std::string::npos;
    return inserts_to_base_files.value_or(is_sparks) && merges_on_read() && !logs_every_change() &&
           keys.buckets == 0;
  }
};

}  // namespace inlet::hudi
