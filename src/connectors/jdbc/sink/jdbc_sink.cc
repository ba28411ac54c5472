#include "connectors/jdbc/sink/jdbc_sink.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>

#include "base/log.h"
#include "base/text.h"
#include "connectors/jdbc/sink/committer.h"
#include "connectors/jdbc/sink/keyed_rows.h"
#include "connectors/jdbc/sink/writers.h"
#include "connectors/jdbc/table_options.h"

namespace inlet::jdbc {
namespace {

/// The sink cannot keep such keys apart, since the table has room for only one of them.
void WarnOfCollation(const Target& target, const StoredTable& stored, const StoredColumn& column) {
  if (column.kind != StoredColumn::Kind::kText || !column.collation.ends_with("_ci")) return;
  const bool is_modern = column.collation.find("_0900_") != std::string::npos;
  const bool has_length = column.type_name.ends_with("char");
  LogWarning(
      "the key of table {} ignores case, by its collation {}. Keys such as 'Oslo' and 'OSLO' "
      "overwrite each other, and deleting one deletes both. If the query can give such keys, run "
      "this, with the column's DEFAULT and COMMENT if it has any: ALTER TABLE {} MODIFY {} {}{} "
      "COLLATE {}{}_bin{}",
      target.declared_name, column.collation, stored.sql_name,
      target.table.dialect().Quote(column.name), column.type_name,
      has_length ? fmt::format("({})", column.type.precision) : "", column.charset,
      is_modern ? "_0900" : "", column.type.nullable ? "" : " NOT NULL");
}

class JdbcSink : public Sink, public SupportsInspection {
 public:
  explicit JdbcSink(Target target) : target_(std::make_shared<const Target>(std::move(target))) {}

  SinkTraits traits() const override {
    return {.identity = target_->table.identity,
            .accepts_changes = target_->is_keyed(),
            .upserts = target_->is_keyed(),
            .needs_total_order = !target_->is_keyed()};
  }

  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const override {
    return target_->is_exactly_once ? MakeStagingWriter(target_, context)
                                    : MakeDirectWriter(target_, context);
  }

  Result<std::unique_ptr<SinkCommitter>> MakeCommitter(
      const CommitterContext& context) const override {
    return MakeJdbcCommitter(target_, context.attempt);
  }

  RouterFactory router_factory() const override {
    if (!target_->is_keyed()) return nullptr;
    // One connection writes all staged rows anyway. From one task they share a transaction, in
    // which a row can wait for another to give up a unique value.
    return RouteByExactParts(
        *target_->schema, target_->is_exactly_once ? std::vector<int>() : target_->key_positions);
  }

  Result<SinkContent> Inspect(bool) const override {
    const JdbcTable& table = target_->table;
    ARROW_ASSIGN_OR_RAISE(const auto connection, table.server->Connect(Server::Use::kStatements));
    ARROW_ASSIGN_OR_RAISE(const StoredTable stored, table.Describe(*connection));
    ARROW_RETURN_NOT_OK(CheckFits(stored));
    SinkContent content{.server = table.server_name};
    if (target_->is_keyed()) return content;
    // An account that may only insert cannot tell.
    const auto rows = connection->Query(fmt::format("SELECT 1 FROM {} LIMIT 1", stored.sql_name));
    if (IsTransient(rows.status())) return rows.status();
    content.has_rows = rows.ok() && !rows->empty();
    if (!content.has_rows || !target_->is_exactly_once) return content;
    ARROW_ASSIGN_OR_RAISE(const auto positions, CommitTable(*target_, stored, *connection).List());
    for (const auto& [job, position] : positions) content.writers[job] = MarkOfPosition(position);
    content.shows_all_writes = true;
    return content;
  }

 private:
  Status CheckFits(const StoredTable& stored) const {
    ARROW_ASSIGN_OR_RAISE(const auto columns, stored.FindColumns(target_->table.columns));
    std::call_once(checked_collations_, [&] {
      for (const int position : target_->key_positions)
        if (target_->table.columns[position].type.is_string())
          WarnOfCollation(*target_, stored, columns[position]);
    });
    if (target_->is_keyed()) return stored.is_view ? Status::OK() : CheckKey(stored, columns);
    if (stored.has_transactions || !target_->is_exactly_once) return Status::OK();
    return Error(
        "table {} has no transactions, so it cannot be appended to exactly once; use InnoDB",
        Excerpt(stored.sql_name));
  }

  // MySQL replaces the row that any unique index finds, and without one it just adds rows.
  Status CheckKey(const StoredTable& stored, const std::vector<StoredColumn>& columns) const {
    ARROW_ASSIGN_OR_RAISE(const bool has_key, stored.HasKey(target_->key));
    if (has_key) return Status::OK();
    bool finds_some_row = false;
    for (const UniqueKey& index : stored.keys) {
      finds_some_row |= std::ranges::all_of(index.columns, [&](const std::string& name) {
        return std::ranges::count(columns, name, &StoredColumn::name) > 0;
      });
    }
    const std::string problem = fmt::format(
        "table {} declares the key ({}), but {} has no primary key or unique index of those "
        "columns",
        target_->declared_name, fmt::join(target_->key, ", "), Excerpt(stored.sql_name));
    if (target_->table.dialect().needs_index_of_key() ||
        (target_->takes_changes && !finds_some_row)) {
      return Error("{}, so it cannot replace rows; add one", problem);
    }
    std::call_once(warned_, [&] {
      LogWarning("{}, so it can get several rows for a key, also from a crash", problem);
    });
    return Status::OK();
  }

  const std::shared_ptr<const Target> target_;
  mutable std::once_flag warned_;
  mutable std::once_flag checked_collations_;
};

void WarnOfMovedTimestamps(const Target& target) {
  const JdbcTable& table = target.table;
  const std::optional<TimeZone> zone = table.server->reading().server_zone;
  const int64_t now = NowMillis() / 1'000;
  if (!zone || zone->OffsetAtInstant(now) == table.zone.OffsetAtInstant(now) ||
      std::ranges::none_of(table.columns, &Type::is_timestamp, &Field::type)) {
    return;
  }
  LogWarning(
      "as in Flink, table {} gets its timestamps moved from {} to the URL's serverTimezone, {}. To "
      "store them as they are, remove that parameter",
      target.declared_name, table.zone.id(), zone->id());
}

}  // namespace

Result<std::shared_ptr<const Sink>> MakeJdbcSink(const TableContext& context,
                                                 const WriteRequest& request) {
  const TableDefinition& definition = context.table.definition;
  const Properties& options = definition.options;
  Target target{.declared_name = context.table.name.name.table,
                .schema = ToArrow(request.columns),
                .key = definition.primary_key,
                .takes_changes = request.changelog,
                .is_bounded = request.bounded,
                .storage = context.storage};
  ARROW_ASSIGN_OR_RAISE(target.table, JdbcTable::Make(context));
  if (request.overwrite) {
    return Error(
        "connector 'jdbc' does not support INSERT OVERWRITE; empty the table with the database's "
        "own "
        "client, and use INSERT INTO");
  }
  if (request.changelog) {
    if (!target.is_keyed()) {
      return Error(
          "table {} is append-only, but the query gives updates and deletes; declare the table's "
          "PRIMARY KEY (...) NOT ENFORCED{}",
          target.declared_name,
          request.bounded ? ", or SET 'execution.runtime-mode' = 'batch' to write the final rows"
                          : "");
    }
    const auto kinds = arrow::field(std::string(kRowKindColumn), arrow::int8());
    ARROW_ASSIGN_OR_RAISE(target.schema,
                          target.schema->AddField(target.schema->num_fields(), kinds));
  }
  for (const std::string& name : target.key) {
    target.key_positions.push_back(target.schema->GetFieldIndex(name));
  }
  // A stream that is repeated after a crash need not give the same changes again, so rows that were
  // written ahead of the checkpoint could stay wrong for good.
  ARROW_ASSIGN_OR_RAISE(const auto guarantee, options.Find(option::kGuarantee));
  target.is_exactly_once =
      guarantee ? *guarantee == "exactly-once" : target.is_keyed() && !request.bounded;
  ARROW_ASSIGN_OR_RAISE(target.commit_table, options.Get(option::kCommitTable));
  ARROW_ASSIGN_OR_RAISE(target.max_retries, GetRetries(options, option::kSinkRetries));
  ARROW_ASSIGN_OR_RAISE(target.refused_rows, RefusedRows::Make(context));
  WarnOfMovedTimestamps(target);
  return std::make_shared<JdbcSink>(std::move(target));
}

}  // namespace inlet::jdbc
