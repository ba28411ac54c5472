#include "runtime/coordinator/job_progress.h"

#include <algorithm>
#include <map>

#include "runtime/checkpoint/split_json.h"
#include "runtime/coordinator/sink_watermark.h"

namespace inlet {
namespace {

constexpr const char* kQuerySplit = "query";

}  // namespace

JobProgress::JobProgress(const JobPlan& plan, const TaskSpec& spec)
    : plan_(&plan),
      spec_(&spec),
      is_bounded_(plan.bounded()),
      operators_(spec.task_count(), std::vector<OperatorReport>(spec.graph.operators.size())) {
  for (const SourceNode& node : spec.graph.sources) {
    states_.emplace_back(node, node.source->traits(), spec);
  }
  size_t next_node = plan.stateful.sources.size();
  for (const SourcePlan& source : plan.sources) {
    if (!source.query) {
      state_of_plan_.push_back(next_node++);
      continue;
    }
    queries_.push_back({.source = state_of_plan_.size()});
    state_of_plan_.push_back(states_.size());
    states_.emplace_back(source.node, source.traits(), spec)
        .Add({{.id = kQuerySplit}, std::nullopt, spec.clock->WallMillis()});
  }
}

void JobProgress::Restore(size_t source, const std::vector<SavedSplit>& splits) {
  SourceState& state = states_[state_of_plan_[source]];
  for (const SavedSplit& split : splits) state.Add(split);
  std::erase_if(queries_,
                [&](const RunningQuery& query) { return query.source == source && state.Ended(); });
}

void JobProgress::Update(const TaskReport& report) {
  for (size_t node = 0; node < report.splits.size(); ++node) {
    states_[node].Update(report.splits[node]);
  }
  operators_[report.task] = report.operators;
  if (report.have_sinks_ended) tasks_with_ended_sinks_.insert(report.task);
  for (RunningQuery& query : queries_) {
    const size_t result = plan_->sources[query.source].query->result;
    if (!std::ranges::binary_search(report.ended_operators, result)) continue;
    const bool is_news = query.ended_tasks.insert(report.task).second;
    // A task without a share of the result may report its scans last, at the barrier.
    if (std::ssize(query.ended_tasks) == spec_->task_count() && (is_news || report.flushed)) {
      FinishQuery(query.source);
    }
  }
}

// Of several scans of a split, one that read it to the end counts. A LIMIT may have cut the others.
void JobProgress::FinishQuery(size_t source) {
  Json position = Json::array();
  for (const std::vector<size_t>& scans : plan_->sources[source].query->scans) {
    std::map<std::string, const SplitProgress*> furthest;
    for (const size_t scan : scans) {
      for (const SplitReport& split : states_[scan].splits()) {
        if (split.progress.position_text.empty() && !split.progress.drained) continue;
        const SplitProgress*& known = furthest[split.progress.split.id];
        if (known == nullptr || !known->drained) known = &split.progress;
      }
    }
    Json& splits = position.emplace_back(Json::array());
    for (const auto& [id, progress] : furthest) splits.push_back(progress->split);
  }
  SourceState& state = states_[state_of_plan_[source]];
  const int64_t quiet_since =
      state.Ended() ? state.splits().front().quiet_since : spec_->clock->WallMillis();
  state.Add({{kQuerySplit, std::move(position), /*finished=*/true}, std::nullopt, quiet_since});
}

OperatorReport JobProgress::OfOperator(size_t index) const {
  OperatorReport all{.watermark = kFinalWatermark, .output_watermark = kFinalWatermark};
  for (const std::vector<OperatorReport>& task : operators_) {
    const OperatorReport& own = task[index];
    all.state_bytes += own.state_bytes;
    all.held_rows += own.held_rows;
    all.watermark = std::min(all.watermark, own.watermark);
    all.output_watermark = std::min(all.output_watermark, own.output_watermark);
    if (own.next_timer)
      all.next_timer = std::min(*own.next_timer, all.next_timer.value_or(INT64_MAX));
    if (!own.awaited_watermark) continue;
    all.awaited_watermark =
        std::min(*own.awaited_watermark, all.awaited_watermark.value_or(INT64_MAX));
  }
  return all;
}

bool JobProgress::has_reached_limit() const {
  return !is_bounded_ && std::ssize(tasks_with_ended_sinks_) == spec_->task_count();
}

bool JobProgress::HasEnded() const {
  return has_reached_limit() ||
         std::ranges::all_of(state_of_plan_, [this](size_t each) { return states_[each].Ended(); });
}

bool JobProgress::CanResumeHere() const {
  return std::ranges::all_of(state_of_plan_, [this](size_t each) {
    const SourceState& source = states_[each];
    return source.traits().resumable || !source.traits().bounded || source.Ended();
  });
}

CommitContext JobProgress::ContextFor(size_t sink, std::optional<int64_t> previous) const {
  std::vector<const SourceState*> feeding;
  std::map<size_t, int> operators;
  for (size_t source = 0; source < plan_->sources.size(); ++source) {
    for (const Branch& branch : plan_->sources[source].branches) {
      if (branch.sink_index != sink) continue;
      if (feeding.empty() || feeding.back() != &OfPlan(source)) feeding.push_back(&OfPlan(source));
      if (branch.via) operators.merge(spec_->graph.OperatorsFrom(*branch.via));
    }
  }
  CommitContext context = CombineWatermarks(feeding, previous);
  // No partition is complete while an operator still holds rows for it.
  std::optional<int64_t>& millis = context.watermark.millis;
  for (const auto& [index, inputs] : operators) {
    if (!spec_->graph.operators[index].awaits_watermarks) continue;
    millis = std::min(millis, std::max(previous, OfOperator(index).output_watermark));
  }
  context.now_millis = spec_->clock->WallMillis();
  return context;
}

std::vector<std::vector<Split>> FindScannedPositions(const SourceState& query) {
  const std::string position = query.splits().front().progress.split.position.dump();
  return FromJsonText<std::vector<std::vector<Split>>>(position).ValueOr(
      std::vector<std::vector<Split>>());
}

}  // namespace inlet
