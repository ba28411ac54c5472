// The rules for modes and upsert keys are Flink's: FlinkChangelogModeInferenceProgram and
// FlinkRelMdUpsertKeys.
#include "planner/streaming/properties.h"

#include <algorithm>

#include "planner/layout.h"
#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

/// Joins multiply the keys, and a few are enough.
constexpr size_t kMostUpsertKeys = 16;

constexpr ChangelogMode kAllChanges{.has_updates = true, .has_deletes = true};

ColumnSet SetOf(const ColumnIds& ids) { return {ids.begin(), ids.end()}; }

ChangelogMode Combine(const ChangelogMode& one, const ChangelogMode& other) {
  const auto lacks_old_rows = [](const ChangelogMode& mode) {
    return mode.has_updates && !mode.has_old_rows;
  };
  return {one.has_updates || other.has_updates, one.has_deletes || other.has_deletes,
          !lacks_old_rows(one) && !lacks_old_rows(other)};
}

/// Returns the column that the value is a copy of, perhaps in a wider type.
std::optional<ColumnId> FindCopiedColumn(const Expression& value) {
  if (value.kind() == Expression::Kind::kColumn) return value.column();
  if (!IsCallOf(value, "CAST")) return std::nullopt;
  const Expression& input = *value.arguments()[0];
  return IsLosslessCast(input.type(), value.type()) ? FindCopiedColumn(input) : std::nullopt;
}

/// An exchange keeps the order of a key's changes only if they all take the same way.
std::vector<ColumnSet> KeysAfterExchange(const StreamProperties& input, const ColumnIds& by) {
  std::vector<ColumnSet> keys = input.upsert_keys;
  std::erase_if(keys, [&](const ColumnSet& key) { return !Includes(key, SetOf(by)); });
  return keys;
}

std::vector<ColumnSet> PairKeys(const std::vector<ColumnSet>& left,
                                const std::vector<ColumnSet>& right) {
  std::vector<ColumnSet> keys;
  for (const ColumnSet& one : left) {
    for (const ColumnSet& other : right) keys.emplace_back(one).insert(other.begin(), other.end());
  }
  return keys;
}

class PropertyDeriver {
 public:
  PropertyDeriver(const Planning& planning, const Node& node) : planning_(planning), node_(node) {
    if (!node.inputs.empty()) own_ = input();
    own_.is_continuous = node.stream.is_continuous;
    own_.has_state = own_.is_continuous;
    for (const NodePtr& each : node.inputs) {
      own_.is_bounded &= each->stream.is_bounded;
      own_.has_state |= each->stream.has_state;
    }
  }

  StreamProperties Derive() && {
    std::visit(*this, node_.step);
    if (const std::optional<ColumnSet> key = OwnKey(node_))
      own_.upsert_keys.insert(own_.upsert_keys.begin(), *key);
    if (own_.upsert_keys.size() > kMostUpsertKeys) own_.upsert_keys.resize(kMostUpsertKeys);
    if (own_.is_continuous && node_.As<Materialize>() == nullptr)
      own_.mode.has_old_rows = node_.stream.mode.has_old_rows;
    return std::move(own_);
  }

  void operator()(const Scan& scan) {
    const ScannedTable& table = *scan.table;
    own_.is_bounded = table.traits.bounded;
    if (table.traits.changelog) own_.mode = {true, true, !table.traits.omits_old_rows};
    for (const ColumnId id : node_.defines) {
      if (planning_.columns.role(id) == Role::kEventTime) own_.event_times.insert(id);
    }
    if (const auto key = FindScanned(node_, table.key)) own_.upsert_keys = {SetOf(*key)};
    if (table.key.empty() || table.traits.key->scope.empty()) return;
    const SourceKey& named = *table.traits.key;
    const ColumnIds scoped =
        Joined(table.PositionsOf(named.columns), table.PositionsOf(named.scope));
    if (const auto key = FindScanned(node_, scoped)) own_.upsert_keys.push_back(SetOf(*key));
  }

  void operator()(const Values&) {}
  void operator()(const Filter&) {}
  void operator()(const CurrentWatermark&) {}
  void operator()(const Unnest&) { own_.upsert_keys.clear(); }
  void operator()(const Windows& windows) { AddWindow(windows.attribute); }
  void operator()(const Sessions& sessions) { AddWindow(sessions.attribute); }

  void operator()(const Compute& compute) {
    for (size_t index = 0; index < compute.values.size(); ++index) {
      const ColumnId id = node_.defines[index];
      if (planning_.columns.role(id) == Role::kProcessingTime) own_.processing_times.insert(id);
      if (planning_.columns.role(id) == Role::kEventTime) AddWindowTime(id, *compute.values[index]);
      const std::optional<ColumnId> copied = FindCopiedColumn(*compute.values[index]);
      for (size_t key = 0, keys = own_.upsert_keys.size(); copied && key < keys; ++key) {
        ColumnSet variant = own_.upsert_keys[key];
        if (variant.erase(*copied) == 0 || own_.upsert_keys.size() > 4 * kMostUpsertKeys) continue;
        variant.insert(id);
        own_.upsert_keys.insert(own_.upsert_keys.end(), std::move(variant));
      }
    }
    // A later step is more likely to ask for the copies.
    std::ranges::reverse(own_.upsert_keys);
  }

  void operator()(const Union& all) {
    ForgetColumns();
    for (const NodePtr& each : node_.inputs) own_.mode = Combine(own_.mode, each->stream.mode);
    const auto holds_in_all = [&](size_t index, ColumnSet StreamProperties::* columns) {
      for (size_t each = 0; each < node_.inputs.size(); ++each) {
        if (!(input(each).*columns).contains(all.columns[each][index])) return;
      }
      (own_.*columns).insert(node_.defines[index]);
    };
    for (size_t index = 0; index < node_.defines.size(); ++index) {
      holds_in_all(index, &StreamProperties::event_times);
      holds_in_all(index, &StreamProperties::window_times);
      holds_in_all(index, &StreamProperties::processing_times);
      UniteWindows(all, index);
    }
    if (node_.inputs.size() > 1) return;
    const Layout index_of(all.columns[0]);
    for (const ColumnSet& key : input().upsert_keys) {
      if (!Includes(SetOf(all.columns[0]), key)) continue;
      ColumnSet& renamed = own_.upsert_keys.emplace_back();
      for (const ColumnId id : key) renamed.insert(node_.defines[index_of(id)]);
    }
  }

  void operator()(const Aggregate&) {
    if (GivesFinalRows()) return;
    ForgetColumns();
    own_.mode = {.has_updates = node_.origin.updates || !node_.defines.empty(),
                 .has_deletes = !input().mode.is_insert_only()};
  }

  void operator()(const WindowAggregate& aggregate) {
    KeepWindows();
    own_.mode = {};
    ColumnSet key = SetOf(aggregate.keys);
    if (aggregate.shape || aggregate.gap) {
      ForgetColumns();
      const auto bounds = std::span(node_.defines).last(2);
      own_.windows[bounds[1]] = {bounds[0], aggregate.clock};
      key.insert(bounds.begin(), bounds.end());
    }
    own_.upsert_keys = {key};
  }

  void operator()(const Over&) { GivesFinalRows(); }
  void operator()(const Sort&) { GivesFinalRows(); }
  void operator()(const TrailingOver& over) {
    own_.upsert_keys = KeysAfterExchange(input(), over.partition);
  }

  void operator()(const Rank& rank) {
    using enum Rank::Kind;
    const bool only_adds =
        input().mode.is_insert_only() && rank.order.empty() && !rank.latest_first;
    own_.mode = rank.kind == kWindowTopN || only_adds ? ChangelogMode() : kAllChanges;
    if (rank.kind == kWindowTopN) KeepWindows();
    if (rank.kind == kTopN || rank.kind == kNumberCopies) ForgetColumns();
    const bool moves_rows = !node_.defines.empty() || rank.first > 1;
    own_.upsert_keys =
        moves_rows ? std::vector<ColumnSet>() : KeysAfterExchange(input(), rank.partition);
  }

  void operator()(const Match& match) {
    ForgetColumns();
    own_.mode = {};
    for (size_t index = 0; index < match.pattern.measures.size(); ++index) {
      if (match.pattern.measures[index].kind != Navigation::Kind::kTime) continue;
      const bool by_event_time = input().DomainOf(match.order[0].column) == TimeDomain::kEventTime;
      (by_event_time ? own_.event_times : own_.processing_times).insert(node_.defines[index]);
    }
  }

  void operator()(const Normalize&) {
    own_.mode = kAllChanges;
    own_.upsert_keys.clear();
  }

  void operator()(const Materialize&) {
    ForgetColumns();
    own_.mode = {true, true, false};
  }

  void operator()(const Join& join) {
    using enum JoinTiming::Kind;
    const StreamProperties& right = input(1);
    const JoinTiming::Kind timing = join.timing.kind;
    if (timing == kLookup) return DeriveLookup(join);
    own_.processing_times.insert(right.processing_times.begin(), right.processing_times.end());
    if (timing != kTemporal && join.kind != JoinKind::kMark) {
      own_.event_times.insert(right.event_times.begin(), right.event_times.end());
      own_.window_times.insert(right.window_times.begin(), right.window_times.end());
      own_.windows.insert(right.windows.begin(), right.windows.end());
    }
    if (GivesFinalRows()) return;
    if (timing == kWindow) KeepWindows();
    if (timing == kInterval) own_.windows.clear();
    if (timing == kRegular) {
      ForgetColumns();
      const bool only_matches = join.kind == JoinKind::kInner || join.kept_mark == true;
      own_.mode = only_matches ? Combine(input().mode, right.mode) : kAllChanges;
    } else if (timing != kTemporal || input().is_bounded) {
      own_.mode = {};
    }
    own_.upsert_keys = JoinKeys(join);
  }

 private:
  const StreamProperties& input(size_t index = 0) const { return node_.inputs[index]->stream; }

  /// A step that waits for the end of its input gives only inserts, and all before any watermark.
  bool GivesFinalRows() {
    if (own_.is_continuous) return false;
    own_.mode = {};
    own_.upsert_keys.clear();
    return true;
  }

  /// A lookup join keeps the order and the times of its left input.
  void DeriveLookup(const Join& join) {
    if (own_.is_bounded && GivesFinalRows()) return;
    const bool may_drop = join.kind == JoinKind::kInner && !own_.is_continuous;
    own_.mode.has_deletes |= may_drop && own_.mode.has_updates;
    const ColumnIds& identity = join.timing.identity;
    if (!own_.mode.is_insert_only())
      own_.upsert_keys =
          identity.empty() ? std::vector<ColumnSet>() : KeysAfterExchange(input(), identity);
    if (input(1).HasUpsertKeyWithin(SetOf(join.right_keys))) return;
    own_.upsert_keys = PairKeys(own_.upsert_keys, input(1).upsert_keys);
  }

  void ForgetColumns() {
    own_.upsert_keys.clear();
    own_.event_times.clear();
    own_.window_times.clear();
    own_.windows.clear();
    if (node_.As<Union>() != nullptr) own_.processing_times.clear();
  }

  /// Rows that wait for their window's end are behind the watermark by any other time.
  void KeepWindows() { own_.event_times = own_.window_times; }

  void AddWindow(ColumnId attribute) {
    own_.upsert_keys.clear();
    if (!input().DomainOf(attribute)) return;
    own_.windows[node_.defines[1]] = {node_.defines[0], ClockOf(planning_, input(), attribute)};
  }

  void AddWindowTime(ColumnId id, const Expression& value) {
    for (const ColumnId end : value.UsedColumns()) {
      const auto window = own_.windows.find(end);
      if (window == own_.windows.end()) continue;
      if (window->second.clock.domain == TimeDomain::kProcessingTime) {
        own_.processing_times.insert(id);
      } else {
        own_.event_times.insert(id);
        own_.window_times.insert(id);
      }
    }
  }

  void UniteWindows(const Union& all, size_t end) {
    std::optional<WindowColumns> united;
    for (size_t each = 0; each < node_.inputs.size(); ++each) {
      const ColumnIds& ids = all.columns[each];
      const auto window = input(each).windows.find(ids[end]);
      if (window == input(each).windows.end()) return;
      const auto start = std::ranges::find(ids, window->second.start);
      if (start == ids.end()) return;
      const WindowColumns own{node_.defines[start - ids.begin()], window->second.clock};
      if (united && (united->start != own.start || united->clock != own.clock)) return;
      united = own;
    }
    own_.windows[node_.defines[end]] = *united;
  }

  std::vector<ColumnSet> JoinKeys(const Join& join) const {
    const std::vector<ColumnSet> left = KeysAfterExchange(input(0), join.left_keys);
    if (join.kind == JoinKind::kMark || join.timing.kind == JoinTiming::Kind::kTemporal)
      return left;
    const std::vector<ColumnSet> right = KeysAfterExchange(input(1), join.right_keys);
    std::vector<ColumnSet> keys;
    const bool pads_left = join.kind == JoinKind::kRight || join.kind == JoinKind::kFull;
    const bool pads_right = join.kind != JoinKind::kInner && join.kind != JoinKind::kRight;
    if (!pads_left && input(1).HasUpsertKeyWithin(SetOf(join.right_keys))) keys = left;
    if (!pads_right && input(0).HasUpsertKeyWithin(SetOf(join.left_keys))) {
      keys.insert(keys.end(), right.begin(), right.end());
    }
    std::ranges::move(PairKeys(left, right), std::back_inserter(keys));
    return keys;
  }

  const Planning& planning_;
  const Node& node_;
  StreamProperties own_;
};

}  // namespace

std::string ChangelogMode::ToString() const {
  const std::string_view updates = !has_updates ? "" : has_old_rows ? ",UB,UA" : ",UA";
  return fmt::format("I{}{}", updates, has_deletes ? ",D" : "");
}

std::optional<TimeDomain> StreamProperties::DomainOf(ColumnId id) const {
  if (event_times.contains(id)) return TimeDomain::kEventTime;
  return processing_times.contains(id) ? std::optional(TimeDomain::kProcessingTime) : std::nullopt;
}

std::optional<ColumnId> StreamProperties::FindWindow(const ColumnIds& ids) const {
  for (const auto& [end, window] : windows) {
    if (Includes(SetOf(ids), {window.start, end})) return end;
  }
  return std::nullopt;
}

bool StreamProperties::HasUpsertKeyWithin(const ColumnSet& ids) const {
  return std::ranges::any_of(upsert_keys, [&](const ColumnSet& key) { return Includes(ids, key); });
}

WindowClock ClockOf(const Planning& planning, const StreamProperties& input, ColumnId attribute) {
  WindowClock clock{.domain = input.DomainOf(attribute).value_or(TimeDomain::kEventTime)};
  if (planning.columns[attribute]->type().id == TypeId::kTimestampLtz)
    clock.zone = planning.functions.zone;
  return clock;
}

std::optional<ColumnSet> OwnKey(const Node& node) {
  if (!node.stream.is_continuous) return std::nullopt;
  if (const auto* aggregate = node.As<Aggregate>()) return SetOf(aggregate->keys);
  if (const auto* normalize = node.As<Normalize>()) return SetOf(normalize->key);
  if (const auto* materialize = node.As<Materialize>()) return SetOf(materialize->key);
  const auto* rank = node.As<Rank>();
  if (rank == nullptr || (node.defines.empty() && rank->first != rank->last)) return std::nullopt;
  ColumnSet key = SetOf(rank->partition);
  key.insert(node.defines.begin(), node.defines.end());
  return key;
}

void DeriveProperties(const Planning& planning, Node& node) {
  node.stream = PropertyDeriver(planning, node).Derive();
}

}  // namespace inlet::planner
