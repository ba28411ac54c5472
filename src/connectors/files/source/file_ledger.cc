#include "connectors/files/source/file_ledger.h"

#include <arrow/util/base64.h>
#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

#include <algorithm>
#include <unordered_set>

#include "base/big_endian.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

using FileMark = std::pair<uint64_t, uint32_t>;

// The path leaves out the server, whose address may change. Times count in seconds, since S3 gives
// a finer one in a listing than for one object.
FileMark MarkOf(const FileInfo& file) {
  const std::string_view path = SplitUri(file.uri).path;
  std::string version;
  AppendBigEndian(file.size, &version);
  AppendBigEndian(file.modified_millis / 1000, &version);
  return {XXH3_64bits(path.data(), path.size()),
          static_cast<uint32_t>(XXH3_64bits(version.data(), version.size()))};
}

Status DamagedLedger(std::string_view reason) {
  return Error("the saved list of files that were read is damaged: {}", reason);
}

}  // namespace

Result<FileLedger> FileLedger::Parse(const Split& split) {
  FileLedger ledger;
  try {
    for (const auto& [name, json] : split.position.at("partitions").items()) {
      Page& page = ledger.pages_[name];
      page.location = json.value("location", "");
      const Result<std::string> bytes =
          arrow::util::base64_decode(json.at("files").get_ref<const std::string&>());
      if (!bytes.ok()) return DamagedLedger(bytes.status().message());
      for (std::string_view rest = *bytes; !rest.empty();) {
        const std::optional<uint64_t> path = TakeBigEndian<uint64_t>(&rest);
        const std::optional<uint32_t> version = TakeBigEndian<uint32_t>(&rest);
        if (!path || !version) return DamagedLedger("it is cut short");
        page.files.emplace_back(*path, *version);
      }
    }
  } catch (const Json::exception& error) {
    return DamagedLedger(error.what());
  }
  return ledger;
}

Split FileLedger::ToSplit() const {
  Json partitions = Json::object();
  for (const auto& [name, page] : pages_) {
    std::string bytes;
    for (const auto& [path, version] : page.files) {
      AppendBigEndian(path, &bytes);
      AppendBigEndian(version, &bytes);
    }
    Json& json = partitions[name];
    json["files"] = arrow::util::base64_encode(bytes);
    if (!page.location.empty()) json["location"] = page.location;
  }
  return {.id = std::string(kSplitId),
          .position = {{"partitions", std::move(partitions)}},
          .finished = true};
}

FileLedger::Changes FileLedger::Compare(const std::string& partition,
                                        const std::vector<FileInfo>& files) const {
  const auto page = pages_.find(partition);
  if (page == pages_.end()) return {.added = files};
  const std::vector<FileMark>& marks = page->second.files;
  Changes changes;
  for (const FileInfo& file : files) {
    const FileMark mark = MarkOf(file);
    const auto known = std::ranges::lower_bound(marks, mark.first, {}, &FileMark::first);
    if (known == marks.end() || known->first != mark.first) {
      changes.added.push_back(file);
    } else if (known->second != mark.second) {
      changes.altered.push_back(file);
    } else {
      ++changes.unchanged;
    }
  }
  changes.gone = std::ssize(marks) - changes.unchanged - std::ssize(changes.altered);
  return changes;
}

void FileLedger::Record(const std::string& partition, std::string location,
                        const std::vector<FileInfo>& files) {
  if (files.empty()) {
    pages_.erase(partition);
    return;
  }
  Page& page = pages_[partition] = {.location = std::move(location)};
  for (const FileInfo& file : files) page.files.push_back(MarkOf(file));
  std::ranges::sort(page.files);
}

bool FileLedger::Retain(const std::string& partition, const std::vector<FileInfo>& files) {
  std::unordered_set<uint64_t> paths;
  for (const FileInfo& file : files) paths.insert(MarkOf(file).first);
  std::vector<FileMark>& marks = pages_.at(partition).files;
  const size_t dropped =
      std::erase_if(marks, [&](const FileMark& mark) { return !paths.contains(mark.first); });
  if (marks.empty()) pages_.erase(partition);
  return dropped > 0;
}

}  // namespace inlet::files
