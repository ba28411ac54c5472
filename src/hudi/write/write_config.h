#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hudi/files/base_file.h"
#include "hudi/files/delete_block.h"
#include "hudi/files/schema.h"
#include "hudi/timeline/table_config.h"
#include "hudi/write/keys/key_config.h"

namespace inlet::hudi {

/// What a TableWriter does with rows. The table's type chooses between rewrites and logs.
struct WriteConfig {
  /// It must exist on storage.
  Table table;
  /// The columns of the batches. A change stream's have the row kind after them.
  Fields declared;
  /// From Derive or Evolve with `declared`. If it has the operation column, and the table is
  /// merge-on-read, every change is logged (`changelog.enabled`).
  TableSchema schema;
  KeyConfig keys;

  /// insert and bulk_insert: no index and no merging, so any number of writers may run. Ignored
  /// with the bucket index, whose one file group for each bucket is always merged.
  bool appends = false;
  /// In append mode, whether small files are rewritten with more rows (`write.insert.cluster`).
  /// Each partition's rows must then go to one writer.
  bool appends_to_small_files = false;
  /// In append mode, whether only the winner among a commit's rows of one key is added.
  bool precombines = false;
  /// INSERT OVERWRITE: stored rows are not looked at, and all rows go to new file groups.
  bool replaces = false;
  /// Whether it replaces every partition, so that the stored layout does not matter.
  bool replaces_table = false;
  /// Whether a key is unique in the table, rather than in a partition. Not for the bucket index.
  bool global_index = true;
  /// Whether that is only the default, so that a key found in several partitions is an error.
  bool is_index_assumed = false;
  /// Whether the later row always wins, although readers merge by the ordering field.
  bool later_row_wins = false;
  /// OverwriteWithLatestAvroPayload: ordering values count only among the rows of one commit.
  bool overwrites_stored = false;
  /// Merge-on-read: whether a new key always goes into a base file, by a rewrite if its file group
  /// exists, because Spark's indexes find no key in a log. If unset, it does where Spark made the
  /// table.
  std::optional<bool> inserts_to_base_files;
  /// Whether a base file that repeats stored rows gets a log of its changes; see kept_changes.h.
  bool keeps_changes = false;

  /// A file group takes new keys while it is under the first, until it reaches the second.
  int64_t small_file_bytes = int64_t{100} << 20;
  int64_t max_file_bytes = int64_t{120} << 20;
  BaseFileOptions base_file;
  int64_t log_block_bytes = 16 << 20;
  DeleteEncoding delete_encoding = DeleteEncoding::kKryo;

  /// Files are written into this folder; into one below it if two partitions share a file id.
  std::string staging_uri;
  /// These make the write token, `<task>-<task_count>-<attempt>`.
  int task = 0;
  int task_count = 1;
  int64_t attempt = 0;
  /// How many file groups a Flush writes at once.
  int threads = 1;
  /// For the index and the buffered rows together. Beyond it they go to files under TMPDIR.
  int64_t memory_bytes = int64_t{128} << 20;

  bool merges_on_read() const { return table.config.type == TableType::kMergeOnRead; }
  bool logs_every_change() const { return merges_on_read() && schema.has_operation(); }
  /// Spark finds a bucket without an index, and cannot write a changelog.
  bool rewrites_for_new_keys() const {
    // Flink's key generators have `Avro` in their names, and Spark's do not.
    const std::string& generator = table.config.key_generator;
    const bool is_sparks = !generator.empty() && generator.find("Avro") == std::string::npos;
    return inserts_to_base_files.value_or(is_sparks) && merges_on_read() && !logs_every_change() &&
           keys.buckets == 0;
  }
};

}  // namespace inlet::hudi
