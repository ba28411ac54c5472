#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "connectors/files/file_table.h"
#include "connectors/files/sink/commit_state.h"
#include "runtime/api/abilities/inspection.h"

namespace inlet::files {

/// An OpenFile is a file being written in the staging directory.
struct OpenFile {
  std::string name;
  std::unique_ptr<FileWriter> writer;
  int64_t rows = 0;

  Status Write(const arrow::RecordBatch& batch);
  Result<StagedFile> Close();
};

/// The staging area holds a job's files until a checkpoint publishes them. They are known by their
/// final names, `part-<job id>-<epoch>-<token>-<author>-<n><extension>`, and have `.inprogress`
/// added here.
class StagingArea {
 public:
  /// `author` sets these names apart from those of the attempt's other writers. If the files
  /// will replace others, it gets an `o` in front.
  StagingArea(const FileTable& table, Attempt attempt, const std::string& author,
              bool overwrites = false);

  struct Origin {
    std::string job_id;
    /// It counts the files of each author.
    WriteMark mark;
  };
  /// Returns what a file's name tells of its writing, or nothing if it is not one of Inlet's.
  static std::optional<Origin> OriginOf(std::string_view name);
  /// If the file is from an INSERT OVERWRITE, returns how the names of all its files begin.
  static std::optional<std::string> OverwriteOf(std::string_view name);

  const std::string& directory() const { return directory_; }
  std::string UriOf(std::string_view name) const;

  Result<OpenFile> Create();
  /// Makes the names of the files so far durable.
  Status Sync() const;
  /// Deletes what earlier attempts left, except for the files named. A successor's files stay.
  Status DeleteAbandoned(const std::set<std::string>& keep) const;

 private:
  bool IsAbandoned(std::string_view name) const;

  const FileTable& table_;
  Attempt attempt_;
  std::string author_;
  std::string directory_;
  int64_t next_number_ = 0;
};

}  // namespace inlet::files
