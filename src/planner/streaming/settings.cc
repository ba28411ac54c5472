#include "planner/streaming/settings.h"

#include "connectors/refused_rows.h"

namespace inlet::planner {
namespace {

const Option<Duration> kStateTtl{
    {.name = "table.exec.state.ttl",
     .default_value = "0",
     .help =
         "State that has not been written for this long is forgotten. 0 means never. Windows and "
         "interval joins forget theirs by the watermark."}};
const Option<bool> kMiniBatch{{.name = "table.exec.mini-batch.enabled",
                               .default_value = "false",
                               .help = "Whether GROUP BY, de-duplication and normalising hold "
                                       "changes back, and then give one for each key."}};
const Option<Duration> kMiniBatchLatency{
    {.name = "table.exec.mini-batch.allow-latency",
     .help = "How long a mini-batch holds a change back at most."}};
const Option<int64_t> kMiniBatchSize{
    {.name = "table.exec.mini-batch.size", .help = "A mini-batch also ends after this many rows."}};
const Option<std::string> kUpsertMaterialize{
    {.name = "table.exec.sink.upsert-materialize",
     .default_value = "AUTO",
     .choices = {"NONE", "AUTO", "FORCE"},
     .help = "Whether a query keeps all rows of each of the sink's keys, to give it the latest. "
             "AUTO does so if the query's changes have another key than the sink."}};
const Option<bool> kEarlyFire{{.name = "table.exec.emit.early-fire.enabled",
                               .default_value = "false",
                               .help = "Refused for a window aggregate on a stream."}};
const Option<bool> kLateFire{{.name = "table.exec.emit.late-fire.enabled",
                              .default_value = "false",
                              .help = "Refused for a window aggregate on a stream."}};

}  // namespace

OptionList StreamingSettings::Options() {
  return {&kStateTtl,          &kMiniBatch, &kMiniBatchLatency, &kMiniBatchSize,
          &kUpsertMaterialize, &kEarlyFire, &kLateFire};
}

Result<StreamingSettings> StreamingSettings::Make(const Properties& settings) {
  StreamingSettings made{.keeps_dead_letters = settings.FindEntry(kDeadLetterPath) != nullptr};
  ARROW_ASSIGN_OR_RAISE(made.ttl, settings.Get(kStateTtl));
  ARROW_ASSIGN_OR_RAISE(const std::string materialize, settings.Get(kUpsertMaterialize));
  if (materialize != "AUTO")
    made.materialize = materialize == "NONE" ? Materialize::kNever : Materialize::kAlways;

  for (const Option<bool>* firing : {&kEarlyFire, &kLateFire}) {
    ARROW_ASSIGN_OR_RAISE(const bool is_enabled, settings.Get(*firing));
    if (is_enabled) made.extra_firing = firing->name;
  }

  ARROW_ASSIGN_OR_RAISE(const bool has_mini_batch, settings.Get(kMiniBatch));
  ARROW_ASSIGN_OR_RAISE(const auto latency, settings.Find(kMiniBatchLatency));
  ARROW_ASSIGN_OR_RAISE(const auto size, settings.Find(kMiniBatchSize));
  // Flink insists on both limits. Without them a mini-batch is what has arrived at once.
  if (has_mini_batch) {
    made.mini_batch = {std::min<Duration>(latency.value_or(Duration(0)), std::chrono::days(1)),
                       size > 0 ? *size : INT64_MAX};
  }
  return made;
}

}  // namespace inlet::planner
