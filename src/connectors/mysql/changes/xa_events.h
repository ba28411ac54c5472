// The events of an XA transaction are buffered, since they count only if it is committed.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "mysql/binlog/byte_reader.h"
#include "mysql/binlog/event.h"
#include "mysql/client/server.h"
#include "mysql/schema/definition.h"

namespace inlet::mysql {

/// A prepared transaction waits in the checkpoint, so its size is limited.
inline constexpr size_t kMostXaBytes = 16 << 20;

/// Appends the event to the buffer, unless that has more than kMostXaBytes.
void BufferXaEvent(const Event& event, std::string& xa_events);
/// Reads the next event from such a buffer.
Event TakeXaEvent(ByteReader& xa_events);

/// An XaStatement is a statement such as `XA COMMIT X'61',X'',1`.
struct XaStatement {
  static std::optional<XaStatement> Parse(std::string_view text);

  std::string verb;
  std::string xid;
};

/// Looks back through the binlog for the prepare of the transaction whose commit ends at `end`.
/// Gives the buffered events of the wanted tables, by XID, also for any others that wait there. One
/// that is purged or too large is left out.
Result<std::map<std::string, std::string>> FindPrepared(
    Server& server, const std::string& xid, const FilePosition& end,
    const std::function<bool(const TableId&)>& is_wanted);

}  // namespace inlet::mysql
