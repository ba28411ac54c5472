// The events of an XA transaction, which count only if it is committed.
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

/// Prepared transactions wait in the checkpoint.
inline constexpr size_t kMostXaBytes = 16 << 20;

/// Stops adding once `xa_events` has more than kMostXaBytes.
void BufferXaEvent(const Event& event, std::string& xa_events);
/// Takes the next of those.
Event TakeXaEvent(ByteReader& xa_events);

/// A statement such as `XA COMMIT X'61',X'',1`.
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
