#pragma once

#include <cstdint>
#include <string_view>

#include "base/status.h"
#include "mysql/schema/tokens.h"

namespace inlet::mysql {

enum class EventType : uint8_t {
  kQuery = 2,
  kStop = 3,
  kRotate = 4,
  kFormatDescription = 15,
  kXid = 16,
  kLoadQuery = 18,
  kTableMap = 19,
  kWriteRowsV1 = 23,
  kUpdateRowsV1 = 24,
  kDeleteRowsV1 = 25,
  kIncident = 26,
  kHeartbeat = 27,
  kWriteRows = 30,
  kUpdateRows = 31,
  kDeleteRows = 32,
  kGtid = 33,
  kAnonymousGtid = 34,
  kPreviousGtids = 35,
  kXaPrepare = 38,
  kPartialUpdateRows = 39,
  kTransactionPayload = 40,
  kHeartbeatV2 = 41,
  kTaggedGtid = 42,
  kMariadbGtid = 162,
  kMariadbStartEncryption = 164,
};

/// An event is one record of the binlog. It refers to the bytes that it was parsed from.
struct Event {
  static constexpr size_t kHeaderBytes = 19;

  /// `bytes` are one whole event. `trailer` is the size of its checksum.
  static Result<Event> Parse(std::string_view bytes, size_t trailer);
  /// Returns the size of the event that starts with this header.
  static size_t SizeOf(std::string_view header);

  EventType type{};
  /// When its statement began.
  uint32_t seconds = 0;
  /// The low 32 bits of the offset after it; 0 if it has no place in the file.
  uint32_t next_offset = 0;
  uint16_t flags = 0;
  std::string_view body;

  bool has_rows() const;
  /// Returns the number by which a rows event refers to its table map. Both kinds of event have it.
  uint64_t table_number() const;
};

/// A Query is a statement, as its event holds it.
struct Query {
  static Result<Query> Parse(const Event& event);

  std::string_view database;
  /// In the client's character set, which the number of a collation gives.
  std::string_view text;
  int64_t collation = 0;
  SqlMode mode;
};

/// `what` names the part that cannot be read.
Status DamagedBinlog(std::string_view what);

}  // namespace inlet::mysql
