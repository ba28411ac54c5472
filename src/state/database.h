#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/units.h"

namespace inlet {

/// A database is one task's RocksDB, in a scratch directory. The tables' caches take the place of
/// its memtable: they write sorted files, which it ingests. One thread uses it at a time.
class Database {
 public:
  struct Options {
    int64_t cache_bytes = 0;
    /// This returns the time, on any thread, for compactions that drop expired records.
    std::function<int64_t()> now;
  };

  /// A writer takes changes in rising order of their keys. They all take effect at Finish.
  class Writer {
   public:
    virtual ~Writer() = default;
    virtual void Put(std::string_view key, std::string_view record) = 0;
    virtual void Delete(std::string_view key) = 0;
    /// Deletes what was there before this writer, so it may come at any time.
    virtual void DeleteRange(std::string_view first, std::string_view end) = 0;
    /// Returns the first error of any call.
    virtual Status Finish() = 0;
  };

  struct LiveFile {
    std::filesystem::path path;
    /// Only this much belongs to the snapshot, since the manifest goes on growing.
    int64_t size = 0;
  };

  using Visit = std::function<bool(std::string_view key, std::string_view record)>;

  /// Opens the database that LiveFiles were copied from into the directory, or else a new one.
  static Result<std::unique_ptr<Database>> Open(const std::filesystem::path& directory,
                                                Options options);
  /// Closes the database, and deletes its directory.
  virtual ~Database() = default;

  /// Returns whether the key has a record.
  virtual Result<bool> Get(std::string_view key, std::string* record) = 0;
  /// Visits the records from `first` and before `end` in order, until `visit` returns false.
  virtual Status Scan(std::string_view first, std::string_view end, const Visit& visit) = 0;
  virtual std::unique_ptr<Writer> NewWriter() = 0;

  /// Lets compactions drop the table's records when they are this old.
  virtual void SetTtl(std::string_view table_prefix, Duration ttl) = 0;
  virtual int64_t ApproximateBytes(std::string_view first, std::string_view end) = 0;

  /// Returns the files that hold all that was written. None is deleted until UnpinFiles.
  virtual Result<std::vector<LiveFile>> PinFiles() = 0;
  virtual Status UnpinFiles() = 0;
};

/// Returns a key that is above every key with this prefix, which must end in a letter or a digit.
inline std::string EndOfPrefix(std::string_view prefix) {
  std::string end(prefix);
  ++end.back();
  return end;
}

}  // namespace inlet
