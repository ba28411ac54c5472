#pragma once

#include <string>
#include <vector>

#include "storage/storage.h"

namespace inlet {

/// NumberedFiles is a series of files `<name>-<number>` in one directory, each with an optional
/// companion
/// `<name>-<number>.<note>`. The highest number is the one that counts.
class NumberedFiles {
 public:
  NumberedFiles(Storage& storage, std::string directory, std::string name, std::string note);

  std::string Uri(int64_t number) const;
  std::string NoteUri(int64_t number) const;

  /// Returns the numbers in use, rising.
  Result<std::vector<int64_t>> Numbers() const { return List(/*with_notes=*/false); }
  /// Returns nothing if there is no file.
  Result<std::optional<int64_t>> Highest() const;
  /// Deletes the files below `number`, lowest first, and their companions.
  Status DeleteBelow(int64_t number) const;

 private:
  Result<std::vector<int64_t>> List(bool with_notes) const;

  Storage& storage_;
  std::string directory_;
  std::string prefix_;
  std::string note_suffix_;
};

}  // namespace inlet
