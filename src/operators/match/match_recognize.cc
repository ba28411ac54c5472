// Every row starts a run, and extends or ends each open one, in every way that the pattern allows.
// As in Flink's CEP library, a match is given once no open run started before it.
#include "operators/match/match_recognize.h"

#include <arrow/api.h>

#include <algorithm>

#include "operators/match/navigator.h"

namespace inlet {
namespace {

Fields ColumnsOf(const std::vector<Navigation>& navigations) {
  Fields columns;
  for (const Navigation& navigation : navigations) {
    columns.push_back({fmt::format("EXPR${}", columns.size()), navigation.call.type});
  }
  return columns;
}

/// Runs are the state of one key. Both lists are in the order of their first rows.
struct Runs {
  int64_t next_row = 0;
  std::vector<Run> open;
  std::vector<Run> matched;

  static Runs Parse(std::string_view bytes) {
    const auto take = [&] { return TakeZigzag(&bytes).value_or(0); };
    Runs runs{.next_row = take()};
    for (std::vector<Run>* list : {&runs.open, &runs.matched}) {
      list->resize(take());
      for (Run& run : *list) {
        run = {take(), take(), std::vector<int64_t>(take())};
        std::ranges::generate(run.counts, take);
      }
    }
    return runs;
  }

  std::string Save() const {
    std::string bytes;
    AppendZigzag(next_row, &bytes);
    for (const std::vector<Run>* list : {&open, &matched}) {
      AppendZigzag(std::ssize(*list), &bytes);
      for (const Run& run : *list) {
        for (const int64_t number : {run.first_row, run.first_time, std::ssize(run.counts)})
          AppendZigzag(number, &bytes);
        for (const int64_t count : run.counts) AppendZigzag(count, &bytes);
      }
    }
    return bytes;
  }
};

class MatchRecognize : public KeyedOperator {
 public:
  MatchRecognize(MatchSpec spec, const OperatorContext& context)
      : KeyedOperator(context, {spec.input},
                      spec.input.KeyColumns() + ColumnsOf(spec.pattern.measures), {}, spec.domain),
        spec_(std::move(spec)),
        variables_(spec_.pattern.variables),
        runs_(state().OpenRecords('k')),
        navigator_(state()) {
    for (const PatternVariable& variable : variables_) {
      operands_.emplace_back(ColumnsOf(variable.navigations), /*is_changelog=*/false);
    }
  }

 private:
  /// A key with more open runs than this has a pattern that lets rows be divided in too many ways.
  static constexpr size_t kMostRuns = 100'000;

  void BeginBatch() override {
    packed_ = Navigator::Pack(rows(), input().columns.size());
    sort_keys_ = EncodeSortKeys(rows().batch(), spec_.order);
  }

  // A timer without a row ends the runs that are out of time, before the rows of that time.
  void Apply(int64_t row) override {
    if (spec_.domain == TimeDomain::kProcessingTime)
      return OnTime(ProcessingTime(), rows().key(row), packed_[row]);
    const int64_t moment = rows().millis(spec_.time, row);
    if (moment <= time()) return DropLate(row);
    SetTimer(moment, rows().key(row), packed_[row], std::string("1").append(sort_keys_[row]));
  }

  void OnTime(int64_t moment, StateKey key, std::string_view row) override {
    Runs runs = Runs::Parse(runs_.Get(key).value_or(""));
    navigator_.SetCurrent(row.empty() ? -1 : runs.next_row, row);
    if (const std::optional<int64_t> within = spec_.pattern.within) {
      std::erase_if(runs.open, [&](const Run& run) { return moment - run.first_time >= *within; });
    }
    if (!row.empty()) TakeRow(key, moment, runs);
    GiveMatches(key, moment, runs);
    if (runs.open.empty()) {
      navigator_.ForgetBefore(key, INT64_MAX);
      return runs_.Erase(key);
    }
    if (!row.empty()) navigator_.KeepCurrent(key);
    navigator_.ForgetBefore(key, runs.open.front().first_row);
    runs_.Put(key, runs.Save());
  }

  void TakeRow(StateKey key, int64_t moment, Runs& runs) {
    const int64_t row = runs.next_row++;
    runs.open.push_back({row, moment, {}});
    for (const Run& run : std::exchange(runs.open, {})) {
      for (Run& longer : Extend(key, moment, run)) {
        (IsMatch(longer) ? runs.matched : runs.open).push_back(std::move(longer));
      }
    }
    std::ranges::stable_sort(runs.matched, {}, &Run::first_row);
    if (spec_.pattern.within && !runs.open.empty() && runs.open.back().first_row == row) {
      SetTimer(moment + *spec_.pattern.within, key, {}, "0");
    }
    if (runs.open.size() <= kMostRuns) return;
    Check(ErrorAt(spec_.span,
                  "MATCH_RECOGNIZE has more than {} unfinished matches for one key; bound the "
                  "pattern with WITHIN, or give its repeated variables conditions",
                  kMostRuns));
  }

  /// Returns the ways in which the run can take the current row, the most reluctant first.
  std::vector<Run> Extend(StateKey key, int64_t moment, Run run) {
    std::vector<Run> ways;
    if (run.counts.empty()) run.counts.push_back(0);
    for (size_t index = run.counts.size() - 1; index < variables_.size(); ++index) {
      const PatternVariable& variable = variables_[index];
      run.counts.resize(index + 1);
      const int64_t count = run.counts[index];
      const bool guards =
          variable.is_greedy && variable.least != variable.most && variable.most > 1;
      ++run.counts[index];
      const bool holds = (count < variable.most || guards) && Holds(key, moment, run);
      if (holds && count < variable.most) ways.insert(ways.begin(), run);
      if (count < variable.least || (holds && guards)) break;
      run.counts[index] = count;
    }
    return ways;
  }

  /// Tests the condition of the run's last variable, which has just taken the current row.
  bool Holds(StateKey key, int64_t moment, const Run& run) {
    const size_t index = run.counts.size() - 1;
    const ExpressionPtr& condition = variables_[index].condition;
    if (!condition) return true;
    std::string values;
    for (const Navigation& navigation : variables_[index].navigations) {
      navigator_.Append(navigation, key, run, moment, &values);
    }
    if (condition->kind() == Expression::Kind::kColumn) return IsTrueKey(values);
    operands_[index].Add(RowKind::kInsert, values);
    const Result<BatchPtr> operands = operands_[index].Take();
    Check(operands.status());
    if (!operands.ok()) return false;
    const Result<ArrayPtr> result = condition->Evaluate(**operands);
    if (!result.ok()) Check(dropped().DropBad(**operands, 0, result.status()));
    return result.ok() && (*result)->IsValid(0) &&
           static_cast<const arrow::BooleanArray&>(**result).Value(0);
  }

  bool IsMatch(const Run& run) const {
    for (size_t index = run.counts.size() - 1; index < variables_.size(); ++index) {
      if ((index < run.counts.size() ? run.counts[index] : 0) < variables_[index].least)
        return false;
    }
    return true;
  }

  void GiveMatches(StateKey key, int64_t moment, Runs& runs) {
    while (!runs.matched.empty() &&
           (runs.open.empty() || runs.matched.front().first_row <= runs.open.front().first_row)) {
      const Run& match = runs.matched.front();
      std::string measures;
      for (const Navigation& measure : spec_.pattern.measures)
        navigator_.Append(measure, key, match, moment, &measures);
      Emit(RowKind::kInsert, key.bytes, measures);
      const auto is_skipped = [from = SkipTo(match)](const Run& run) {
        return run.first_row < from;
      };
      std::erase_if(runs.open, is_skipped);
      std::erase_if(runs.matched, is_skipped);
    }
  }

  /// Returns the first row that may start another match.
  int64_t SkipTo(const Run& match) {
    const MatchSkip& skip = spec_.pattern.skip;
    if (skip.kind == MatchSkip::Kind::kToNextRow) return match.first_row + 1;
    if (skip.kind == MatchSkip::Kind::kPastLastRow) return match.RowsOf(std::nullopt).second;
    const auto [first, end] = match.RowsOf(skip.variable);
    if (first == end) {
      Check(ErrorAt(spec_.span,
                    "AFTER MATCH skips to variable {}, but a match has no row of it; skip to a "
                    "variable that every match has",
                    variables_[skip.variable].name));
    }
    return std::max(match.first_row + 1, skip.kind == MatchSkip::Kind::kToFirst ? first : end - 1);
  }

  const MatchSpec spec_;
  const std::vector<PatternVariable>& variables_;
  RecordTable& runs_;
  Navigator navigator_;
  /// Each variable's condition gets its operands through one of these.
  std::vector<RowBuffer> operands_;
  std::vector<std::string> packed_;
  EncodedKeys sort_keys_;
};

}  // namespace

OperatorFactory MakeMatchRecognize(MatchSpec spec) {
  return FactoryOf<MatchRecognize>(std::move(spec));
}

}  // namespace inlet
