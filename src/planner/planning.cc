#include "planner/planning.h"

#include <algorithm>

#include "functions/coercion.h"
#include "runtime/job_options.h"

namespace inlet {
namespace {

const Option<std::string> kLocalTimeZone{
    {.name = "table.local-time-zone",
     .default_value = "default",
     .help = "The zone in which a TIMESTAMP_LTZ is read and shown; `default` is the machine's."}};
const Option<std::string> kRuntimeMode{
    {.name = "execution.runtime-mode",
     .old_names = {"execution.type"},
     .default_value = "streaming",
     .choices = {"streaming", "batch", "automatic"},
     .help =
         "In `batch` mode a job reads what its tables hold now, and commits once, at its end."}};
const Option<std::string> kLegacyCast{
    {.name = "table.exec.legacy-cast-behaviour",
     .default_value = "DISABLED",
     .choices = {"DISABLED", "ENABLED"},
     .help = "If enabled, CAST gives NULL where it would fail, and neither cuts nor pads."}};

}  // namespace

const OptionList& PlannerSettings() {
  static const OptionList options = [] {
    OptionList list = planner::StreamingSettings::Options();
    list.insert(list.end(), {&kLocalTimeZone, &kRuntimeMode, &planner::kNotNullEnforcer,
                             &planner::kLengthEnforcer, &kLegacyCast, &kSchemaEvolution,
                             &planner::kDuplicateChanges});
    return list;
  }();
  return options;
}

Result<TimeZone> SessionTimeZone(const Properties& settings) {
  ARROW_ASSIGN_OR_RAISE(const std::string name, settings.Get(kLocalTimeZone));
  if (name == "default") return TimeZone::Host();
  return Locate(TimeZone::Find(name), settings.SpanOf(kLocalTimeZone));
}

Result<bool> IsBatchMode(const Properties& settings) {
  ARROW_ASSIGN_OR_RAISE(const std::string mode, settings.Get(kRuntimeMode));
  return mode == "batch";
}

namespace planner {

const Option<std::string> kNotNullEnforcer{
    {.name = "table.exec.sink.not-null-enforcer",
     .default_value = "ERROR",
     .choices = {"ERROR", "DROP"},
     .help = "What becomes of a row with NULL in a NOT NULL column of the sink."}};
const Option<bool> kDuplicateChanges{
    {.name = "table.exec.source.cdc-events-duplicate",
     .default_value = "false",
     .help = "Whether a change format may repeat changes. They are then applied by primary key."}};
const Option<std::string> kLengthEnforcer{
    {.name = "table.exec.sink.type-length-enforcer",
     .default_value = "IGNORE",
     .choices = {"IGNORE", "TRIM_PAD"},
     .help = "Whether strings and bytes are cut and padded to the lengths of the sink's columns."}};

Result<Planning> Planning::Make(PlanContext& context) {
  const std::vector<std::string>& modules = context.catalogs.used_modules();
  FunctionContext functions{.hive_module = std::ranges::count(modules, "hive") > 0,
                            .query_start_millis = NowMillis(),
                            .current_database = context.catalogs.current_database()};
  ARROW_ASSIGN_OR_RAISE(functions.zone, SessionTimeZone(context.settings));
  ARROW_ASSIGN_OR_RAISE(functions.batch_mode, IsBatchMode(context.settings));
  ARROW_ASSIGN_OR_RAISE(const std::string legacy_cast, context.settings.Get(kLegacyCast));
  functions.legacy_cast = legacy_cast == "ENABLED";
  ARROW_ASSIGN_OR_RAISE(const int64_t parallelism, context.settings.Get(kParallelism));
  ARROW_ASSIGN_OR_RAISE(const StreamingSettings streaming,
                        StreamingSettings::Make(context.settings));
  return Planning{.context = context,
                  .functions = std::move(functions),
                  .parallelism = parallelism,
                  .streaming = streaming};
}

ScannedTable& Planning::Find(const ScannedTable& table) {
  return *std::ranges::find(tables, &table, [](auto& entry) { return entry.second.get(); })->second;
}

// What ends is never forgotten, so that its result does not depend on how long it takes.
Duration TtlOf(const Planning& planning, const Node& node, size_t input) {
  if (!node.stream.is_continuous || node.stream.is_bounded) return {};
  // An input that has ended could never write its rows again, so only a hint lets them expire.
  const Duration usual =
      node.inputs[input]->stream.is_bounded ? Duration(0) : planning.streaming.ttl;
  return std::min<Duration>(node.origin.ttls[input].value_or(usual), std::chrono::years(1000));
}

Term Planning::Call(std::string_view name, const std::vector<Term>& arguments) const {
  Expressions values;
  for (const Term& argument : arguments) {
    ARROW_ASSIGN_OR_RAISE(values.emplace_back(), argument);
  }
  return MakeCall(name, std::move(values), functions);
}

Term Planning::Cast(const Term& input, const Type& type) const {
  return input.ok() ? MakeCast(*input, type, functions) : input;
}

Term Planning::Widen(const Term& input, const Type& type) const {
  return input.ok() ? Coerce(*input, type, functions) : input;
}

Term Planning::All(const Expressions& conditions) const {
  if (conditions.empty()) return MakeBooleanLiteral(true);
  if (conditions.size() == 1) return conditions.front();
  return MakeCall("AND", conditions, functions);
}

}  // namespace planner
}  // namespace inlet
