#include "connectors/files/source/file_split.h"

#include <algorithm>

#include "connectors/files/source/file_ledger.h"

namespace inlet::files {

Result<FileSplit> FileSplit::Parse(const Split& split) {
  try {
    const Json& json = split.position;
    FileSplit result{.file = {.uri = json.at("file"),
                              .size = json.at("size"),
                              .modified_millis = json.at("modified")},
                     .begin = json.value("begin", int64_t{0}),
                     .position = json.value("position", int64_t{0}),
                     .partition = json.value("partition", PartitionValues())};
    if (json.contains("end")) result.end = json.at("end").get<int64_t>();
    if (json.contains("format")) {
      const Json& format = json.at("format");
      result.storage = {.serde = format.at("serde"),
                        .input_format = format.at("input_format"),
                        .output_format = format.at("output_format"),
                        .serde_parameters = format.at("parameters")};
    }
    return result;
  } catch (const Json::exception& error) {
    return Error("the saved position of {} is damaged: {}", split.id, error.what());
  }
}

Json FileSplit::ToJson() const {
  Json json = {{"file", file.uri}, {"size", file.size}, {"modified", file.modified_millis}};
  if (begin != 0) json["begin"] = begin;
  if (end) json["end"] = *end;
  if (position != 0) json["position"] = position;
  if (!partition.empty()) json["partition"] = partition;
  if (storage) {
    json["format"] = {{"serde", storage->serde},
                      {"input_format", storage->input_format},
                      {"output_format", storage->output_format},
                      {"parameters", storage->serde_parameters}};
  }
  return json;
}

int64_t FileSplit::range_bytes() const {
  return std::max<int64_t>(0, std::min(end.value_or(file.size), file.size) - begin);
}

Result<FileInfo> CheckFile(Storage& storage, const FileInfo& known, bool started) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> now, storage.Stat(known.uri));
  if (!now) {
    return Error(
        "{} is gone, and the job had not read all of it; put it back, or start over with --fresh",
        known.uri);
  }
  if (started && (now->size != known.size || now->modified_millis != known.modified_millis)) {
    return Error(
        "{} has changed since the job read a part of it ({}); put it back as it was, or start "
        "over with --fresh",
        known.uri,
        now->size == known.size ? "its modification time differs"
                                : fmt::format("from {} to {} bytes", known.size, now->size));
  }
  return *now;
}

Result<KnownFiles> GroupByFile(const std::vector<Split>& splits) {
  KnownFiles files;
  for (const Split& split : splits) {
    if (split.id == FileLedger::kSplitId) continue;
    ARROW_ASSIGN_OR_RAISE(const FileSplit range, FileSplit::Parse(split));
    KnownFile& known = files[range.file.uri];
    if (!known.started) known.file = range.file;
    known.partition = range.partition;
    known.started |= split.finished || range.position != 0;
    known.finished &= split.finished;
  }
  return files;
}

}  // namespace inlet::files
