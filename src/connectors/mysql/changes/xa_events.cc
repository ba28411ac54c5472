#include "connectors/mysql/changes/xa_events.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "mysql/binlog/table_map.h"
#include "mysql/client/search.h"

namespace inlet::mysql {
namespace {

/// Collects the transactions that are prepared and not yet decided.
class PreparedCollector {
 public:
  explicit PreparedCollector(const std::function<bool(const TableId&)>& is_wanted)
      : is_wanted_(is_wanted) {}

  Status Take(const Event& event, const LogCursor& cursor) {
    if (std::exchange(transaction_, cursor.transaction_number()) != cursor.transaction_number()) {
      xa_events_.clear();
      wanted_numbers_.clear();
    }
    if (event.type == EventType::kQuery) {
      ARROW_ASSIGN_OR_RAISE(const Query query, Query::Parse(event));
      const std::optional<XaStatement> statement = XaStatement::Parse(query.text);
      if (statement) prepared.erase(xid_ = statement->xid);
    } else if (event.type == EventType::kXaPrepare) {
      if (!event.body.starts_with('\1')) prepared[xid_] = std::exchange(xa_events_, {});
    } else if (cursor.is_xa() && event.type == EventType::kTableMap) {
      ARROW_ASSIGN_OR_RAISE(const TableId table, TableMap::ReadName(event));
      if (!is_wanted_(table)) return Status::OK();
      wanted_numbers_.insert(event.table_number());
      BufferXaEvent(event, xa_events_);
    } else if (event.has_rows() && wanted_numbers_.contains(event.table_number())) {
      BufferXaEvent(event, xa_events_);
    }
    return Status::OK();
  }

  std::map<std::string, std::string> prepared;

 private:
  const std::function<bool(const TableId&)>& is_wanted_;
  int64_t transaction_ = 0;
  std::string xid_;
  std::string xa_events_;
  std::set<uint64_t> wanted_numbers_;
};

}  // namespace

void BufferXaEvent(const Event& event, std::string& xa_events) {
  if (xa_events.size() > kMostXaBytes) return;
  const auto size = static_cast<uint32_t>(event.body.size());
  xa_events += static_cast<char>(event.type);
  for (const uint32_t field : {event.seconds, size}) {
    xa_events.append(reinterpret_cast<const char*>(&field), sizeof field);
  }
  xa_events += event.body;
}

Event TakeXaEvent(ByteReader& xa_events) {
  return {.type = static_cast<EventType>(xa_events.Byte()),
          .seconds = static_cast<uint32_t>(xa_events.Integer(4)),
          .body = xa_events.Bytes(xa_events.Integer(4))};
}

std::optional<XaStatement> XaStatement::Parse(std::string_view text) {
  if (!text.starts_with("XA ")) return std::nullopt;
  text.remove_prefix(3);
  const size_t verb_end = std::min(text.find(' '), text.size());
  return XaStatement{std::string(text.substr(0, verb_end)),
                     Excerpt(Trim(text.substr(verb_end)), 1'000)};
}

Result<std::map<std::string, std::string>> FindPrepared(
    Server& server, const std::string& xid, const FilePosition& end,
    const std::function<bool(const TableId&)>& is_wanted) {
  ARROW_ASSIGN_OR_RAISE(std::vector<FilePosition> files, server.ListFiles());
  std::erase_if(files, [&](const FilePosition& file) { return end < FilePosition{file.file}; });
  std::map<std::string, std::string> prepared;
  for (size_t read = 0; read < files.size() && !prepared.contains(xid);) {
    read = std::min(2 * read + 1, files.size());
    PreparedCollector collector(is_wanted);
    const Position start{.file_position = {files[files.size() - read].file}};
    ARROW_RETURN_NOT_OK(
        VisitEvents(server, start, end, [&](const Event& event, const LogCursor& cursor) {
          return cursor.read_to() < end ? collector.Take(event, cursor) : Status::OK();
        }));
    prepared = std::move(collector.prepared);
  }
  std::erase_if(prepared, [](const auto& entry) { return entry.second.size() > kMostXaBytes; });
  return prepared;
}

}  // namespace inlet::mysql
