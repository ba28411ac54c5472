#include "connectors/files/sink/table_layout.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "formats/text/compression.h"
#include "storage/partition_path.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

using Keys = std::vector<std::string>;

constexpr size_t kDeepestSample = 32;

struct SampleFile {
  std::string uri;
  Keys keys;
};

// Inlet, Flink and Spark all name their files so. A README says nothing of the layout.
bool IsPartFile(const FileInfo& entry) {
  const std::string_view name = BaseName(entry.uri);
  return !entry.is_directory && entry.size > 0 &&
         (name.starts_with("part-") || name.starts_with("compacted-part-"));
}

// Takes a directory's first and last file, and goes down one partition for each key that it has.
Status TakeSamples(Storage& storage, const std::string& directory, const Keys& keys,
                   std::vector<SampleFile>& samples) {
  if (keys.size() > kDeepestSample) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> entries, storage.List(directory));
  if (auto files = entries | std::views::filter(IsPartFile); !files.empty()) {
    samples.push_back({files.front().uri, keys});
    samples.push_back({files.back().uri, keys});
  }
  std::set<std::string> sampled_keys;
  for (const FileInfo& entry : std::views::reverse(entries)) {
    const std::string_view name = BaseName(entry.uri);
    const size_t equals = name.find('=');
    if (!entry.is_directory || equals == std::string_view::npos || name.starts_with('.')) continue;
    Keys longer = keys;
    longer.push_back(UnescapePathName(name.substr(0, equals)));
    if (sampled_keys.contains(longer.back())) continue;
    const size_t before = samples.size();
    ARROW_RETURN_NOT_OK(TakeSamples(storage, entry.uri, longer, samples));
    if (samples.size() > before) sampled_keys.insert(longer.back());
  }
  return Status::OK();
}

// Readers tell the codec from each file's name, so codecs may mix.
std::string_view FormatExtension(std::string_view name) {
  if (const TextCodec* codec = CodecOfFile(name)) name.remove_suffix(codec->extension.size());
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : name.substr(dot);
}

std::string DescribeKeys(const Keys& keys) {
  return keys.empty() ? "not partitioned"
                      : fmt::format("partitioned by ({})", fmt::join(keys, ", "));
}

Result<bool> IsOtherFormat(const FileTable& table, const std::string& uri) {
  constexpr std::pair<std::string_view, std::string_view> kMagic[] = {
      {".parquet", "PAR1"}, {".orc", "ORC"}, {".avro", "Obj\1"}};
  constexpr std::string_view kKnown[] = {".parquet", ".orc", ".avro", ".json", ".csv", ".txt"};
  const std::string declared(FormatExtension(table.format->file_extension()));
  const std::string_view found = FormatExtension(BaseName(uri));
  if (std::ranges::count(kKnown, found) > 0) return found != declared;

  // Flink gives its files no extension.
  ARROW_ASSIGN_OR_RAISE(const auto file, table.storage->Open(uri));
  ARROW_ASSIGN_OR_RAISE(const auto start, file->Read(4));
  return std::ranges::any_of(kMagic, [&](const auto& entry) {
    return std::string_view(*start).starts_with(entry.second) != (entry.first == declared);
  });
}

// JSON and the change formats share an extension, so only decoding tells them apart.
Result<bool> IsOtherJson(const FileTable& table, const std::string& uri) {
  if (FormatExtension(table.format->file_extension()) != ".json") return false;
  const auto decodes = [&](const Format& format) -> Result<bool> {
    ARROW_ASSIGN_OR_RAISE(auto file, table.storage->Open(uri));
    ARROW_ASSIGN_OR_RAISE(
        const auto reader,
        format.OpenReader(std::move(file), {.uri = uri, .batch_rows = 1}, table.data_columns, {}));
    ARROW_ASSIGN_OR_RAISE(const DecodedBatch first, reader->Next());
    return first.rejected.empty() && first.rows && first.rows->num_rows() > 0;
  };
  if (table.format->is_changelog()) {
    ARROW_ASSIGN_OR_RAISE(const bool fits, decodes(*table.format));
    return !fits;
  }
  // A table may hold the envelopes as plain rows.
  const auto is_payload = [](const Field& column) {
    return column.name == "before" || column.name == "after" || column.name == "data";
  };
  if (std::ranges::any_of(table.data_columns, is_payload)) return false;
  for (const char* name : {"debezium-json", "canal-json", "maxwell-json"}) {
    ARROW_ASSIGN_OR_RAISE(const auto format, MakeFormat(name, {}, "", {}));
    ARROW_ASSIGN_OR_RAISE(const bool is_change, decodes(*format));
    if (is_change) return true;
  }
  return false;
}

Status LayoutChanged(const FileTable& table, std::string_view difference) {
  return Error(
      "table {} {}, and no reader could read both. Declare it as it was, or give it a new 'path'",
      table.name.ToString(), difference);
}

}  // namespace

Status CheckStoredLayout(const SinkConfig& config) {
  const FileTable& table = config.table;
  if (table.hive || (config.overwrite && !table.is_partitioned())) return Status::OK();
  std::vector<SampleFile> samples;
  ARROW_RETURN_NOT_OK(TakeSamples(*table.storage, table.location, {}, samples));
  const Keys keys = table.partition_keys();
  for (const SampleFile& sample : samples) {
    const std::string shown = Excerpt(sample.uri, 1000);
    if (!std::ranges::equal(sample.keys, keys, EqualsIgnoreCase)) {
      return LayoutChanged(table,
                           fmt::format("is {}, but its path has files that are {}, such as {}",
                                       DescribeKeys(keys), DescribeKeys(sample.keys), shown));
    }
    ARROW_ASSIGN_OR_RAISE(bool is_other, IsOtherFormat(table, sample.uri));
    if (!is_other) {
      ARROW_ASSIGN_OR_RAISE(is_other, IsOtherJson(table, sample.uri));
    }
    if (!is_other) continue;
    return LayoutChanged(
        table, fmt::format("has the format '{}', but its path has files of another, such as {}",
                           table.format->name(), shown));
  }
  return Status::OK();
}

Status CheckStagedLayout(const FileTable& table, const CommitState& state) {
  const std::string extension(FormatExtension(table.format->file_extension()));
  const auto check = [&](const PartitionValues& values, const std::vector<StagedFile>& files) {
    const auto is_other = [&](const StagedFile& file) {
      return FormatExtension(file.name) != extension;
    };
    if (values.size() == table.partition_columns.size() && std::ranges::none_of(files, is_other)) {
      return Status::OK();
    }
    return Error(
        "table {} has other partition keys or another format than the rows that its last "
        "checkpoint has still to publish; declare it as it was",
        table.name.ToString());
  };
  for (const PendingPartition& pending : state.waiting) {
    ARROW_RETURN_NOT_OK(check(pending.values, pending.staged));
  }
  for (const Publication& publication : state.publish) {
    ARROW_RETURN_NOT_OK(check(publication.values, publication.files));
  }
  return Status::OK();
}

}  // namespace inlet::files
