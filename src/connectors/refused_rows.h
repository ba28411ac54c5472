#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/connector.h"
#include "formats/format.h"

namespace inlet {

extern const Option<std::string> kDeadLetterPath;
extern const Option<bool> kDeadLetterRefused;

/// RefusedRows lets a committer get past rows that a saved checkpoint holds and a server will not
/// take. The committer puts them in a file of their own in the dead-letter table, and publishes the
/// rest.
///
/// A file's `name` must be unique, and the same each time that the publication is repeated.
class RefusedRows {
 public:
  /// A Cause says why rows cannot be published.
  enum class Cause {
    /// They break a limit that new rows are checked against too.
    kKnownLimit,
    /// The server refuses them, which may well be no fault of theirs.
    kUnknown,
  };

  static Result<RefusedRows> Make(const TableContext& context);

  bool has_dead_letters() const { return !directory_.empty(); }
  /// Returns whether the job's settings let it move such rows.
  bool Takes(Cause cause) const;
  /// Returns the step to take if they do not, as a sentence.
  std::string Advice(Cause cause) const;

  /// Starts the file as a draft, which no reader sees. This and the rest need dead letters.
  Result<std::unique_ptr<FileWriter>> StartDraft(const std::string& name) const;
  /// Makes the draft part of the table, if there is one. Repeatable.
  Status PublishDraft(const std::string& name) const;
  Status DeleteDraft(const std::string& name) const;
  Result<bool> IsPublished(const std::string& name) const;

 private:
  std::string UriOf(const std::string& name) const;
  std::string DraftUriOf(const std::string& name) const;

  std::shared_ptr<Storage> storage_;
  std::string directory_;
  bool takes_any_ = false;
};

/// Adds records to a file from RefusedRows::StartDraft.
Status WriteDeadLetters(const std::vector<RejectedRecord>& records, FileWriter& file);

}  // namespace inlet
