#include "connectors/jdbc/source/jdbc_lookup.h"

#include <arrow/record_batch.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "base/text.h"
#include "connectors/jdbc/source/jdbc_source.h"
#include "connectors/jdbc/source/row_decoder.h"
#include "connectors/jdbc/table_options.h"
#include "connectors/lookup_cache_options.h"
#include "runtime/api/transform.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet::jdbc {
namespace {

struct LookupPlan {
  JdbcTable table;
  Fields columns;
  Fields keys;
  int64_t max_retries = 0;
  Server::Use use = Server::Use::kWatchedStatements;
};

/// A key query joins a numbered list of keys to the table. So the database decides which rows equal
/// a key, and each row says which key it is for.
class KeyQuery {
 public:
  static Result<std::unique_ptr<KeyQuery>> Make(const LookupPlan& plan, Connection& connection) {
    auto self = std::make_unique<KeyQuery>(plan);
    ARROW_ASSIGN_OR_RAISE(const StoredTable stored, plan.table.Describe(connection));
    self->table_sql_ = stored.sql_name;
    ARROW_ASSIGN_OR_RAISE(self->columns_, stored.FindColumns(plan.columns));
    ARROW_ASSIGN_OR_RAISE(self->keys_, stored.FindColumns(plan.keys));
    return self;
  }

  explicit KeyQuery(const LookupPlan& plan) : plan_(plan) {}

  Result<LookupMatches> Find(Connection& connection, const arrow::RecordBatch& given) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr sound,
                          WithoutMisreadKeys(plan_.table.dialect(), given, keys_));
    const arrow::RecordBatch& keys = *sound;
    RowDecoder decoder(plan_.table, plan_.columns, columns_);
    Answer answer{decoder};
    const int64_t limit = RowsPerStatement(keys);
    for (int64_t first = 0; first < keys.num_rows(); first += limit) {
      ARROW_RETURN_NOT_OK(
          Ask(connection, keys, first, std::min(limit, keys.num_rows() - first), answer));
    }
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, decoder.Finish());
    return LookupMatches{std::move(rows), std::move(answer.key_of_row)};
  }

 private:
  struct Answer {
    RowDecoder& decoder;
    std::vector<int32_t> key_of_row = {};
  };

  // A key that the column's type cannot even spell, such as a malformed UUID, has no row.
  Status Ask(Connection& connection, const arrow::RecordBatch& keys, int64_t first, int64_t count,
             Answer& answer) {
    // NULL keys match nothing, and fill the list to a size that has a prepared statement.
    RowNumbers picked(std::bit_ceil<uint64_t>(count), kNoRow);
    std::iota(picked.begin(), picked.begin() + count, first);
    ARROW_ASSIGN_OR_RAISE(const BatchPtr values, TakeRows(keys, picked));
    const size_t rows_before = answer.key_of_row.size();
    const Status asked = connection.Execute(SqlFor(std::ssize(picked)), *values, [&](RawRow row) {
      answer.key_of_row.push_back(
          static_cast<int32_t>(first + ParseInteger(row.back()).value_or(0)));
      return answer.decoder.Append(row);
    });
    if (!IsBadRow(asked)) return asked;
    if (answer.key_of_row.size() > rows_before) return Error("{}", asked.message());
    if (count == 1) return CheckKeyIsToBlame(connection, *values, asked);
    ARROW_RETURN_NOT_OK(Ask(connection, keys, first, count / 2, answer));
    return Ask(connection, keys, first + count / 2, count - count / 2, answer);
  }

  /// Returns the error unless the key fails by itself too. A view's own expressions can fail alike.
  Status CheckKeyIsToBlame(Connection& connection, const arrow::RecordBatch& key,
                           const Status& error) const {
    const std::string alone = fmt::format("SELECT {}", fmt::join(NumberedKeys(1).front(), ", "));
    const Status outcome = connection.Execute(alone, key, [](RawRow) { return Status::OK(); });
    if (IsBadRow(outcome)) return Status::OK();
    return outcome.ok() ? Error("{}", error.message()) : outcome;
  }

  const std::string& SqlFor(int64_t count) {
    std::string& sql = sql_by_count_[count];
    if (!sql.empty()) return sql;
    const Dialect& dialect = plan_.table.dialect();
    KeyJoin join{.names = {"n"},
                 .keys = NumberedKeys(count),
                 .table = table_sql_,
                 .has_index = std::ranges::any_of(keys_, &StoredColumn::leads_index)};
    for (size_t key = 0; key < keys_.size(); ++key) {
      join.names.push_back(fmt::format("k{}", key));
      join.conditions.push_back(dialect.MatchKey("t." + dialect.Quote(keys_[key].name),
                                                 "k." + join.names.back(), plan_.keys[key].type,
                                                 keys_[key]));
    }
    for (const StoredColumn& column : columns_)
      join.selected.push_back("t." + dialect.Quote(column.name));
    return sql = dialect.JoinKeys(join);
  }

  std::vector<std::vector<std::string>> NumberedKeys(int64_t count) const {
    const Dialect& dialect = plan_.table.dialect();
    std::vector<std::vector<std::string>> rows(count);
    int64_t placeholders = 0;
    for (int64_t row = 0; row < count; ++row) {
      rows[row].push_back(std::to_string(row));
      for (size_t key = 0; key < keys_.size(); ++key) {
        rows[row].push_back(
            dialect.TypeKey(dialect.Placeholder(++placeholders), plan_.keys[key].type, keys_[key]));
      }
    }
    return rows;
  }

  const LookupPlan& plan_;
  std::string table_sql_;
  std::vector<StoredColumn> columns_;
  std::vector<StoredColumn> keys_;
  std::map<int64_t, std::string> sql_by_count_;
};

/// No transaction stays open between lookups, so each sees all that was committed before it.
class KeyReader : public LookupReader {
 public:
  explicit KeyReader(std::shared_ptr<const LookupPlan> plan)
      : plan_(std::move(plan)), session_(plan_->table.server, plan_->use, plan_->max_retries) {}

  /// Finds a wrong password, table or column before any row comes.
  Status Open() {
    return session_.Run([this](Connection& connection) { return MakeQuery(connection); });
  }

  Result<LookupMatches> Find(const BatchPtr& keys) override {
    LookupMatches matches;
    const Status found = session_.Run([&](Connection& connection) {
      if (!query_) ARROW_RETURN_NOT_OK(MakeQuery(connection));
      Status outcome = query_->Find(connection, *keys).Value(&matches);
      if (!outcome.ok()) query_.reset();  // The table may have been altered.
      return outcome;
    });
    ARROW_RETURN_NOT_OK(WithContext(found, "looking up rows of " + Excerpt(plan_->table.name)));
    return matches;
  }

 private:
  Status MakeQuery(Connection& connection) {
    return KeyQuery::Make(*plan_, connection).Value(&query_);
  }

  const std::shared_ptr<const LookupPlan> plan_;
  Session session_;
  std::unique_ptr<KeyQuery> query_;
};

class JdbcLookupSource : public LookupSource {
 public:
  explicit JdbcLookupSource(LookupPlan plan)
      : plan_(std::make_shared<const LookupPlan>(std::move(plan))) {}

  Result<std::unique_ptr<LookupReader>> MakeReader() const override {
    auto reader = std::make_unique<KeyReader>(plan_);
    ARROW_RETURN_NOT_OK(reader->Open());
    return reader;
  }

 private:
  const std::shared_ptr<const LookupPlan> plan_;
};

}  // namespace

Result<Lookup> MakeJdbcLookup(const TableContext& context, const LookupRequest& request) {
  const Properties& options = context.table.definition.options;
  ARROW_ASSIGN_OR_RAISE(const LookupCache cache, ReadLookupCache(options));
  if (cache.full_reload_interval) {
    ARROW_ASSIGN_OR_RAISE(auto source, MakeJdbcSource(context, request.scan));
    return ReloadedLookup{std::move(source), *cache.full_reload_interval};
  }
  for (const Field& key : request.keys) {
    if (key.type.is_nested())
      return Error("the array '{}' cannot be the key of a lookup", key.name);
  }
  LookupPlan plan{.columns = request.scan.columns, .keys = request.keys};
  // A batch job would lose all its work by going back.
  if (context.batch_mode) plan.use = Server::Use::kStatements;
  ARROW_ASSIGN_OR_RAISE(plan.table, JdbcTable::Make(context));
  ARROW_ASSIGN_OR_RAISE(plan.max_retries, GetRetries(options, option::kLookupRetries));
  return KeyedLookup{std::make_shared<JdbcLookupSource>(std::move(plan)), cache.partial};
}

}  // namespace inlet::jdbc
