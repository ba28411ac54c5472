#include "connectors/mysql/changes/table_decoder.h"

#include <algorithm>

#include "base/text.h"

namespace inlet::mysql {

Result<std::unique_ptr<TableDecoder>> TableDecoder::Make(const TableId& table, TableMap map,
                                                         Definition definition, JsonStyle style,
                                                         const SourceSpec& spec, SourceState& state,
                                                         std::vector<PendingChanges>& pending) {
  std::unique_ptr<TableDecoder> self(new TableDecoder());
  for (const Column& column : definition.Key()) self->key_.push_back(*definition.Find(column.name));
  self->needed_ = self->key_;
  for (size_t index = 0; index < spec.captures.size(); ++index) {
    const Capture& capture = spec.captures[index];
    if (!capture.Matches(table)) continue;
    Target target{
        .pending = &pending[index], .state = &state.captures[capture.key], .style = style};
    target.style.has_spaces = !capture.compacts_logged_json;
    ARROW_ASSIGN_OR_RAISE(target.mapping, target.pending->rows.Map(table, definition));
    for (const std::optional<size_t> used : target.mapping.indexes) {
      if (!used) continue;
      self->needed_.push_back(*used);
      if (definition.columns[*used].has_doubtful_labels()) self->doubtful_.push_back(*used);
    }
    target.is_in_snapshot = target.state->snapshots.contains(table);
    if (target.is_in_snapshot) {
      for (const Column& column : target.state->snapshots.at(table).key) {
        const std::optional<size_t> part = definition.Find(column.name);
        if (!part || definition.columns[*part].kind() != column.kind()) {
          return Error("the key of {} changed during its snapshot; run with --fresh",
                       table.ToString());
        }
        target.snapshot_key.push_back(*part);
        self->needed_.push_back(*part);
      }
    }
    self->targets_.push_back(std::move(target));
  }
  self->table_ = &table;
  self->map_ = std::move(map);
  self->definition_ = std::move(definition);
  return self;
}

bool TableDecoder::IsWhole(const RowImage& row) const {
  return std::ranges::none_of(
      needed_, [&](size_t index) { return row[index].state == Cell::State::kNotLogged; });
}

const Column* TableDecoder::FindDoubtful(const RowImage& row) const {
  for (const size_t index : doubtful_) {
    const Column& column = definition_.columns[index];
    if (column.IsDoubtful(LittleEndian(row[index].bytes))) return &column;
  }
  return nullptr;
}

void TableDecoder::Relabel(const Definition& definition) {
  for (const size_t index : doubtful_) {
    definition_.columns[index].labels = definition.columns[index].labels;
    definition_.columns[index].confirmed_labels = definition.columns[index].confirmed_labels;
  }
}

const Value* TableDecoder::Decode(const RowImage& row, size_t index, JsonStyle style) {
  if (row[index].state != Cell::State::kValue) return nullptr;
  if (DecodeCell(row[index].bytes, map_.cells()[index], definition_.columns[index], style, scratch_,
                 value_)) {
    return &value_;
  }
  damaged_ = index;
  return nullptr;
}

Status TableDecoder::AppendRow(const RowImage& row, RowOrigin origin) {
  for (Target& target : targets_) {
    auto& [rows, keys] = *target.pending;
    ARROW_RETURN_NOT_OK(rows.Append(target.mapping, origin, [&](size_t n) {
      return Decode(row, *target.mapping.indexes[n], target.style);
    }));
    if (!target.is_in_snapshot || target.state->snapshots.empty()) continue;
    keys.resize(rows.size());
    for (const size_t index : target.snapshot_key) {
      const Value* value = Decode(row, index, target.style);
      AppendKeyPart(value != nullptr ? *value : Value(), map_.cells()[index].kind, keys.back());
    }
  }
  if (!damaged_) return Status::OK();
  return DamagedBinlog(fmt::format("a value of column '{}' of {}",
                                   Excerpt(definition_.columns[*damaged_].name),
                                   table_->ToString()));
}

Status TableDecoder::Append(RowsEvent::Operation operation, const RowImage& first,
                            const RowImage& second, uint32_t seconds) {
  using enum RowsEvent::Operation;
  if (operation != kUpdate) {
    return AppendRow(first,
                     {table_, operation == kInsert ? RowKind::kInsert : RowKind::kDelete, seconds});
  }
  const bool keeps_key = std::ranges::all_of(
      key_, [&](size_t index) { return first[index].bytes == second[index].bytes; });
  ARROW_RETURN_NOT_OK(AppendRow(
      first, {table_, keeps_key ? RowKind::kUpdateBefore : RowKind::kDelete, seconds, true}));
  return AppendRow(second,
                   {table_, keeps_key ? RowKind::kUpdateAfter : RowKind::kInsert, seconds, true});
}

}  // namespace inlet::mysql
