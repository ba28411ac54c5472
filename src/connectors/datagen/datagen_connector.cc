#include "connectors/datagen/datagen_connector.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/text.h"
#include "connectors/datagen/generator.h"

namespace inlet {
namespace datagen {
namespace {

using Clock = std::chrono::steady_clock;

const Option<int64_t> kRowsPerSecond({
    .name = "rows-per-second",
    .default_value = "10000",
    .help = "The most rows to make in a second.",
});
const Option<int64_t> kNumberOfRows({
    .name = "number-of-rows",
    .help = "How many rows the table has. Without it or a sequence, it has no end.",
});
const Option<int64_t> kScanParallelism({
    .name = "scan.parallelism",
    .help = "No effect: one task makes the rows, in order.",
});

constexpr std::string_view kSplitId = "rows";
constexpr int64_t kMaxRowBytes = 64 << 20;
constexpr double kBatchBytes = 8 << 20;

struct Recipe {
  std::string table;
  std::shared_ptr<arrow::Schema> schema;
  std::vector<Generator> columns;
  double row_bytes = 1;
  int64_t rows_per_second = 0;
  std::optional<int64_t> row_count;
};

/// Lets rows go in steps, each with its share of a second's.
class Throttle {
 public:
  explicit Throttle(int64_t rows_per_second) : rate_(static_cast<double>(rows_per_second)) {}

  /// Up to `wanted` rows; 0 if none is due within `timeout`.
  int64_t Take(int64_t wanted, Duration timeout) {
    const Clock::time_point deadline = Clock::now() + timeout;
    // After a stall, no more than a second is made up for.
    next_step_ = std::max(next_step_, Clock::now() - std::chrono::seconds(1));
    while (credit_ <= 0) {
      std::this_thread::sleep_until(std::min(next_step_, deadline));
      if (next_step_ > deadline) return 0;
      next_step_ += kStep;
      credit_ += rate_ * std::chrono::duration<double>(kStep).count();
    }
    const double rows = std::min(static_cast<double>(wanted), std::ceil(credit_));
    credit_ -= rows;
    return static_cast<int64_t>(rows);
  }

 private:
  // A sixteenth of a second, which a double holds exactly.
  static constexpr std::chrono::microseconds kStep{62'500};

  const double rate_;
  double credit_ = 0;
  Clock::time_point next_step_ = Clock::now();
};

Split SplitAt(int64_t next_row, bool finished) {
  return {.id = std::string(kSplitId), .position = {{"row", next_row}}, .finished = finished};
}

class Enumerator : public SplitEnumerator {
 public:
  Result<std::vector<Split>> Discover(const std::vector<Split>& known, bool) override {
    return known.empty() ? std::vector{SplitAt(0, false)} : std::vector<Split>();
  }
};

class Reader : public SourceReader {
 public:
  Reader(std::shared_ptr<const Recipe> recipe, int64_t batch_rows)
      : recipe_(std::move(recipe)),
        batch_rows_(
            std::clamp<int64_t>(std::lround(kBatchBytes / recipe_->row_bytes), 1, batch_rows)),
        throttle_(recipe_->rows_per_second) {}

  Status AddSplits(const std::vector<Split>& splits) override {
    for (const Split& split : splits) {
      const auto row = split.position.find("row");
      if (row == split.position.end() || !row->is_number_integer()) {
        return Error("the saved position of table {} is damaged", recipe_->table);
      }
      next_row_ = row->get<int64_t>();
    }
    return Status::OK();
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    if (drained()) return std::nullopt;
    const int64_t count =
        throttle_.Take(std::min(batch_rows_, RowsLeft().value_or(batch_rows_)), timeout);
    if (count == 0) return std::nullopt;
    const Draw draw{.random = random_, .first_row = *next_row_, .now_millis = NowMillis()};
    arrow::ArrayVector columns;
    for (const Generator& column : recipe_->columns) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), column.generate(draw, count));
    }
    *next_row_ += count;
    return SplitBatch{
        .split_id = std::string(kSplitId),
        .decoded = {.rows = arrow::RecordBatch::Make(recipe_->schema, count, std::move(columns))}};
  }

  std::vector<SplitProgress> Progress() override {
    if (!next_row_) return {};
    return {{.split = SplitAt(*next_row_, drained()),
             .position_text = fmt::format("row {}", *next_row_),
             .backlog = RowsLeft(),
             .drained = drained()}};
  }

  bool drained() const override { return !next_row_ || RowsLeft() == 0; }

 private:
  std::optional<int64_t> RowsLeft() const {
    if (!recipe_->row_count) return std::nullopt;
    return std::max<int64_t>(*recipe_->row_count - *next_row_, 0);
  }

  const std::shared_ptr<const Recipe> recipe_;
  const int64_t batch_rows_;
  Throttle throttle_;
  std::mt19937_64 random_{std::random_device()()};
  /// Nothing in a task that was not given the split.
  std::optional<int64_t> next_row_;
};

class DatagenSource : public Source {
 public:
  explicit DatagenSource(Recipe recipe)
      : recipe_(std::make_shared<const Recipe>(std::move(recipe))) {}

  SourceTraits traits() const override {
    return {.identity = "datagen:" + recipe_->table,
            .split_noun = "generator",
            .backlog_noun = "row",
            .bounded = recipe_->row_count.has_value()};
  }

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(
      const ReadContext& context) const override {
    if (context.catch_up && !recipe_->row_count) {
      return Error("--catch-up cannot end on table {}, which makes rows for ever; give it '{}'",
                   recipe_->table, kNumberOfRows.name);
    }
    return std::make_unique<Enumerator>();
  }

  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const override {
    return std::make_unique<Reader>(recipe_, context.batch_rows);
  }

 private:
  const std::shared_ptr<const Recipe> recipe_;
};

// Every column is looked at, since a sequence that the query leaves out still ends the table.
Status AddColumns(const TableDefinition& table, const Fields& wanted, Recipe& recipe) {
  std::deque<OptionSpec> field_options;
  for (const Field& column : PhysicalColumns(table)) {
    ARROW_ASSIGN_OR_RAISE(Generator generator, MakeGenerator(column, table.options, field_options));
    if (generator.length && (!recipe.row_count || generator.length < recipe.row_count)) {
      recipe.row_count = generator.length;
    }
    if (std::ranges::count(wanted, column.name, &Field::name) == 0) continue;
    recipe.row_bytes += generator.value_bytes;
    recipe.columns.push_back(std::move(generator));
  }
  if (recipe.row_bytes > kMaxRowBytes) {
    return Error("a row of table {} would be over {}; set 'fields.<column>.length' lower",
                 recipe.table, FormatBytes(kMaxRowBytes));
  }
  OptionList known = CommonTableOptions();
  known.insert(known.end(), {&kRowsPerSecond, &kNumberOfRows, &kScanParallelism});
  for (const OptionSpec& option : field_options) known.push_back(&option);
  return table.options.CheckKeys(known, "connector 'datagen' with these columns and kinds");
}

class DatagenConnector : public Connector {
 public:
  std::string name() const override { return "datagen"; }
  std::string summary() const override { return "Makes random or counted rows."; }

  OptionList options() const override {
    OptionList options = FieldOptions();
    options.insert(options.begin(), {&kRowsPerSecond, &kNumberOfRows, &kScanParallelism});
    return options;
  }

  Result<std::shared_ptr<const Source>> MakeSource(const TableContext& context,
                                                   const ScanRequest& request) const override {
    const Properties& options = context.table.definition.options;
    Recipe recipe{.table = context.table.name.name.ToString(), .schema = ToArrow(request.columns)};
    ARROW_ASSIGN_OR_RAISE(recipe.rows_per_second, options.Get(kRowsPerSecond));
    if (recipe.rows_per_second <= 0) {
      return ErrorAt(options.SpanOf(kRowsPerSecond), "option '{}' must be above 0",
                     kRowsPerSecond.name);
    }
    ARROW_ASSIGN_OR_RAISE(recipe.row_count, options.Find(kNumberOfRows));
    if (recipe.row_count.value_or(0) < 0) {
      return ErrorAt(options.SpanOf(kNumberOfRows), "option '{}' cannot be negative",
                     kNumberOfRows.name);
    }
    ARROW_RETURN_NOT_OK(AddColumns(context.table.definition, request.columns, recipe));
    return std::make_shared<DatagenSource>(std::move(recipe));
  }
};

}  // namespace
}  // namespace datagen

std::unique_ptr<Connector> MakeDatagenConnector() {
  return std::make_unique<datagen::DatagenConnector>();
}

}  // namespace inlet
