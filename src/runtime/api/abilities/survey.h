#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/api/abilities/ability.h"
#include "runtime/api/source.h"

namespace inlet {

/// A saved position says where an earlier run had got to in one source table.
struct SavedPosition {
  /// These are SourceSurvey::selector and SourceSurvey::server, as they were in that run.
  std::string selector;
  std::string server;
  /// The slot tells the table from the others that its reader served. It is the table's identity,
  /// numbered if the reader had it twice.
  std::string slot;
  std::vector<Split> splits;
};

/// Resumed streams are some streams of a table that go on from one saved position.
struct ResumedStreams {
  const SavedPosition* position = nullptr;
  std::set<std::string> streams;
};

/// A source survey says what one source table stands for on its server now, and how saved
/// positions apply to that.
///
/// A stream is the unit that a script can add to a source or take out of it: a topic, a MySQL table
/// or a directory. This class serves as it is for a source that is one stream.
class SourceSurvey {
 public:
  explicit SourceSurvey(std::string selector) : selector_(std::move(selector)) {}
  virtual ~SourceSurvey() = default;

  /// The selector says which streams the table reads, later ones too. Checkpoints keep it.
  const std::string& selector() const { return selector_; }
  /// The server's id tells it from another that has the same names. It is empty if there is none.
  virtual std::string server() const { return {}; }
  virtual std::set<std::string> streams() const { return {selector_}; }
  /// A stream's kind names it in messages: `topic`.
  virtual std::string stream_noun() const { return {}; }

  /// Returns whether a saved selector or identity, of any connector, takes in one of these streams.
  virtual bool Selects(const std::string& selector, const std::string& stream) const {
    return selector == stream;
  }
  /// Returns whether the position's selector takes in streams that this table's does not.
  virtual bool LeavesOut(const SavedPosition& position) const {
    return position.selector != selector_;
  }
  /// Returns whether the position was taken on this server, or on one that it took over from.
  virtual bool IsSameServer(const SavedPosition& position) const {
    return position.server.empty() || position.server == server();
  }

  /// Returns the table's splits, where `parts` go on and `added` begin at the startup mode.
  /// REQUIRES: there is a part.
  virtual Result<std::vector<Split>> Resume(const std::vector<ResumedStreams>& parts,
                                            const std::set<std::string>& /*added*/) const {
    return parts.front().position->splits;
  }

  /// Returns a sign that another program may have loaded rows after the position, or "".
  virtual Result<std::string> FindOtherReader(const ResumedStreams& /*part*/) const {
    return std::string();
  }

  /// Returns a key of the position. Tables that can be merged share a reader if theirs are equal.
  virtual std::string SharingKey(const std::vector<Split>& /*splits*/) const { return {}; }
  /// Returns splits with which a new table can begin in the reader of another table's `splits`, or
  /// nothing if it needs a reader of its own.
  virtual Result<std::optional<std::vector<Split>>> StartBeside(
      const std::vector<Split>& /*splits*/) const {
    return std::nullopt;
  }

 private:
  const std::string selector_;
};

/// A Source with this ability reads several streams, and keeps the position of each when the script
/// is edited to read more or fewer of them.
class SupportsSurvey {
 public:
  virtual ~SupportsSurvey() = default;
  /// Asks the server what this table stands for now. REQUIRES: the source is not a merged one.
  virtual Result<std::unique_ptr<SourceSurvey>> Survey() const = 0;
};

/// Returns the source's survey. A source without the ability is one stream, named by its identity.
Result<std::unique_ptr<SourceSurvey>> SurveySource(const Source& source);

}  // namespace inlet
