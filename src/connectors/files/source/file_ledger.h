#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/api/source.h"
#include "storage/storage.h"

namespace inlet::files {

/// A FileLedger records which files of a Hive table a stream has taken on, so that each is read
/// once whenever it arrives. A file takes 16 bytes, for as long as it is in the table. The ledger
/// is the position of one split, and so a stored format.
class FileLedger {
 public:
  /// No file's split has this id, since names that start with an underscore are hidden.
  static constexpr std::string_view kSplitId = "_files_found";

  /// Changes say how the files of a partition differ from those in the ledger.
  struct Changes {
    std::vector<FileInfo> added;
    /// These have a known name, with another size or time.
    std::vector<FileInfo> altered;
    int64_t unchanged = 0;
    int64_t gone = 0;

    bool empty() const { return added.empty() && altered.empty() && gone == 0; }
  };
  struct Page {
    /// The location is empty if it is the usual one under the table's.
    std::string location;
    /// Each file has a hash of its path and one of its size and time. They are sorted.
    std::vector<std::pair<uint64_t, uint32_t>> files;
  };

  static Result<FileLedger> Parse(const Split& split);
  Split ToSplit() const;

  /// Each partition with files has a page, under its name.
  const std::map<std::string, Page>& pages() const { return pages_; }
  Changes Compare(const std::string& partition, const std::vector<FileInfo>& files) const;
  /// Replaces a partition's page.
  void Record(const std::string& partition, std::string location,
              const std::vector<FileInfo>& files);
  /// Drops the files of a page whose names are not among these. Returns whether there were any.
  bool Retain(const std::string& partition, const std::vector<FileInfo>& files);

 private:
  std::map<std::string, Page> pages_;
};

}  // namespace inlet::files
