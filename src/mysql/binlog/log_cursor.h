#pragma once

#include <optional>
#include <string>

#include "mysql/binlog/event.h"
#include "mysql/binlog/payload.h"
#include "mysql/binlog/position.h"

namespace inlet::mysql {

/// A LogCursor follows the events that a server sends: checks them, unpacks them, finds where
/// transactions end, and keeps the position.
class LogCursor {
 public:
  /// `has_checksums` is for the events before the first file's description.
  LogCursor(Position start, bool has_checksums);

  /// Takes the server's next event, which must stay valid until Next has given nothing.
  Status Push(std::string_view bytes);
  /// Returns the next table map, rows, statement, incident or XA PREPARE that the pushed event
  /// holds. It is valid until the next call. A transaction counts as passed only by the call after
  /// its last event, so a caller that stops at an event will see it again.
  Result<std::optional<Event>> Next();

  /// Returns the position before the open transaction, if there is one, else after the last.
  const Position& position() const { return position_; }
  /// Returns the file position after the last event that was pushed.
  const FilePosition& read_to() const { return read_to_; }
  /// Makes the position collect GTIDs. REQUIRES: the cursor is at the start of a file, whose header
  /// lists the earlier ones.
  void CollectGtids() { position_.gtids.emplace(); }
  void SetLandmark(Landmark landmark) { position_.landmark = std::move(landmark); }
  /// Returns the event that was pushed last, until Next is called. Nothing for a compressed
  /// transaction.
  const std::optional<Event>& pushed() const { return pushed_; }
  bool in_transaction() const { return in_transaction_; }
  /// Returns whether all that the server had logged at `file_position` has been passed.
  bool HasReached(const FilePosition& file_position) const;

  // Returns the GTID of the open transaction, or "".
  std::string TransactionName() const { return gtid_.number > 0 ? gtid_.ToString() : ""; }
  /// Returns a number that rises with each transaction.
  int64_t transaction_number() const { return transaction_number_; }
  bool is_xa() const { return is_xa_; }
  /// Returns how many events have come, counting from its BEGIN.
  int64_t events_since_begin() const { return events_since_begin_; }
  uint32_t seconds() const { return seconds_; }

 private:
  Status CheckAndParse(std::string_view bytes);
  /// Returns whether the caller must see it.
  Result<bool> Follow(const Event& event);
  Result<bool> FollowStatement(const Event& event);
  Status Begin(const Event& event);
  void Finish();

  Position position_;
  FilePosition read_to_;
  /// Until the server has said which file it starts in, `position_.place` may be wrong.
  bool knows_file_ = false;
  bool has_checksums_;

  std::optional<Event> pushed_;
  Payload payload_;

  bool in_transaction_ = false;
  /// A transaction that awaits no COMMIT ends with its first statement.
  bool awaits_commit_ = false;
  bool has_ended_ = false;
  bool is_xa_ = false;
  Gtid gtid_;
  int64_t transaction_number_ = 0;
  int64_t events_since_begin_ = 0;
  uint32_t seconds_ = 0;
};

}  // namespace inlet::mysql
