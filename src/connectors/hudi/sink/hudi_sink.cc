#include "connectors/hudi/sink/hudi_sink.h"

#include "connectors/hudi/sink/committer.h"
#include "connectors/hudi/sink/sink_state.h"
#include "connectors/hudi/sink/task_writer.h"
#include "connectors/hudi/table/options.h"
#include "runtime/api/abilities/hand_over.h"
#include "runtime/api/abilities/row_tags.h"

namespace inlet::hudi {
namespace {

class HudiSink : public Sink,
                 public SupportsHandOver,
                 public SupportsInspection,
                 public SupportsSweeps {
 public:
  explicit HudiSink(SinkSettings settings)
      : settings_(std::make_shared<const SinkSettings>(std::move(settings))) {}

  SinkTraits traits() const override {
    const WriteConfig& writing = settings_->writing;
    return {.identity = settings_->table.location,
            .location = settings_->table.location,
            .overwrites = writing.replaces,
            // In append mode a change stream is refused with the settings, by the option's name.
            .accepts_changes = true,
            .upserts = !writing.appends,
            .needs_total_order = writing.appends,
            .rows_per_second = settings_->rows_per_second};
  }

  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const override {
    return MakeTaskWriter(*settings_, context);
  }

  Result<std::unique_ptr<SinkCommitter>> MakeCommitter(
      const CommitterContext& context) const override {
    return MakeHudiCommitter(settings_, context);
  }

  RouterFactory router_factory() const override {
    if (settings_->needs_no_router()) return nullptr;
    return [this](int task_count) { return MakeTaskRouter(*settings_, task_count); };
  }

  bool can_sweep() const override {
    return !settings_->writing.appends && !settings_->writing.replaces;
  }

  // Resolving the layout here lets `inlet check` find a conflict with the stored table too.
  Result<SinkContent> Inspect(bool) const override {
    SinkSettings settings = *settings_;
    if (settings.takes_added_columns) {
      ARROW_ASSIGN_OR_RAISE(settings.table, WithStoredColumns(settings.table));
    }
    ARROW_ASSIGN_OR_RAISE(const WriteLayout layout, settings.ResolveLayout());
    if (!layout.exists) return SinkContent{.shows_all_writes = true};
    ARROW_ASSIGN_OR_RAISE(const Timeline timeline, Timeline::Load(layout.table));
    ARROW_ASSIGN_OR_RAISE(TableWriters writers, TableWriters::Read(layout.table, timeline));
    for (const std::string& job : writers.jobs) writers.marks.try_emplace(job);
    return SinkContent{.has_rows = !timeline.CompletedWrites().empty(),
                       .writers = std::move(writers.marks),
                       .shows_all_writes = writers.is_known};
  }

  Result<Json> Inherit(const Json& state, const Json& other) const override {
    if (!state.is_null() || other.is_null()) return state;
    ARROW_ASSIGN_OR_RAISE(SinkState theirs, SinkState::Parse(other));
    theirs.publication = {};
    return theirs.ToJson();
  }

 private:
  const std::shared_ptr<const SinkSettings> settings_;
};

}  // namespace

Result<std::shared_ptr<const Sink>> MakeHudiSink(HudiTable table, const TableContext& context,
                                                 const WriteRequest& request) {
  ARROW_ASSIGN_OR_RAISE(SinkSettings settings,
                        MakeSinkSettings(std::move(table), context, request));
  return std::make_shared<HudiSink>(std::move(settings));
}

Result<std::optional<SinkKey>> FindHudiSinkKey(const HudiTable& table) {
  ARROW_ASSIGN_OR_RAISE(const std::string operation, table.options.Get(option::kOperation));
  if (operation != "upsert") return std::nullopt;
  SinkKey key;
  if (table.key_fields) key.columns = *table.key_fields;
  ARROW_ASSIGN_OR_RAISE(key.scope, table.KeyScope());
  return key;
}

}  // namespace inlet::hudi
