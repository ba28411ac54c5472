#include "connectors/mysql/enumerator.h"

#include <algorithm>

#include "base/log.h"
#include "connectors/mysql/start/first_state.h"
#include "connectors/mysql/start/server_check.h"
#include "mysql/client/search.h"

namespace inlet::mysql {
namespace {

class Enumerator : public SplitEnumerator {
 public:
  explicit Enumerator(std::shared_ptr<const SourceSpec> spec) : spec_(std::move(spec)) {}

  Result<std::vector<Split>> Discover(const std::vector<Split>& known, bool) override {
    if (!known.empty() && known[0].finished) return std::vector<Split>();
    ARROW_ASSIGN_OR_RAISE(Server server, Server::Connect(spec_->endpoint));
    ARROW_ASSIGN_OR_RAISE(const auto tables, CheckServer(server, *spec_, known.empty()));
    ARROW_ASSIGN_OR_RAISE(const SourceState state, known.empty()
                                                       ? MakeFirstState(server, *spec_, tables)
                                                       : Resume(server, tables, known[0].position));
    return std::vector<Split>{{.id = kSplitId, .position = state.ToJson()}};
  }

 private:
  Result<SourceState> Resume(Server& server, const std::vector<TableId>& tables,
                             const Json& saved) {
    ARROW_ASSIGN_OR_RAISE(SourceState state, SourceState::Parse(saved));
    // Without the option, the reader meets what asked for the resnapshot again.
    const bool may_resnapshot =
        spec_->on_unlogged == GapPolicy::kSnapshot ||
        (state.resnapshot_time != 0 && spec_->on_purged == GapPolicy::kSnapshot);
    if (std::exchange(state.wants_resnapshot, false) && may_resnapshot) {
      return MakeResnapshotState(server, *spec_, tables, state);
    }
    ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> gap, FindGap(server, state));
    if (gap && spec_->on_purged != GapPolicy::kSnapshot) return GapError(*gap);
    if (gap) {
      LogWarning("{}; taking a new snapshot, after which the rows that are gone are deleted", *gap);
      return MakeResnapshotState(server, *spec_, tables, state);
    }
    if (state.position.server != server.identity()) {
      LogNotice("{} is not the server that the job last read; it goes on there by GTID",
                spec_->endpoint.ToString());
    } else if (!state.position.gtids && server.has_gtids() && state.partial.changes.empty()) {
      // The server has begun to name its transactions, so the job can come to survive a failover.
      ARROW_ASSIGN_OR_RAISE(state.position, FindFilePosition(server, state.position.file_position));
    }
    return state;
  }

  const std::shared_ptr<const SourceSpec> spec_;
};

}  // namespace

std::unique_ptr<SplitEnumerator> MakeMysqlEnumerator(std::shared_ptr<const SourceSpec> spec) {
  return std::make_unique<Enumerator>(std::move(spec));
}

}  // namespace inlet::mysql
