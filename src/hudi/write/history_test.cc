// Random histories, against a map.
#include <map>
#include <random>

#include "hudi/write/testing.h"

namespace inlet::hudi {
namespace {

class HistoryModel {
 public:
  explicit HistoryModel(const WriteConfig& config)
      : is_global_(config.global_index && config.keys.buckets == 0),
        is_ordered_(!config.keys.ordering_field.empty() && !config.later_row_wins),
        overwrites_(config.overwrites_stored) {}

  /// Returns the batch with a delete for each old row that the next row does not replace.
  std::vector<TestRow> Resolve(std::vector<TestRow> rows) const {
    for (size_t i = 0; i < rows.size(); ++i) {
      const bool is_replaced = i + 1 < rows.size() && rows[i + 1].kind == RowKind::kUpdateAfter &&
                               rows[i + 1].id == rows[i].id &&
                               (is_global_ || rows[i + 1].part == rows[i].part);
      if (rows[i].kind == RowKind::kUpdateBefore && !is_replaced) rows[i].kind = RowKind::kDelete;
    }
    return rows;
  }

  void Commit(const std::vector<TestRow>& rows) {
    std::map<std::string, TestRow> winners;
    for (const TestRow& row : rows) {
      if (row.kind == RowKind::kUpdateBefore) continue;
      TestRow& winner =
          winners.try_emplace(is_global_ ? row.id : row.id + row.part, row).first->second;
      if (!is_ordered_ || row.ts >= winner.ts) winner = row;
    }
    for (const auto& [key, row] : winners) {
      const auto stored = rows_.find(key);
      const bool is_late = stored != rows_.end() && row.ts < stored->second.ts;
      if (is_late && is_ordered_ && !overwrites_) continue;
      rows_.insert_or_assign(key, row);
      if (row.kind == RowKind::kDelete) rows_.erase(key);
    }
  }

  std::vector<std::string> Rows() const {
    std::vector<std::string> lines;
    for (const auto& [key, row] : rows_) {
      lines.push_back(fmt::format("{} {} {} {}", row.id, *row.ts, row.part, row.value));
    }
    std::ranges::sort(lines);
    return lines;
  }

 private:
  bool is_global_;
  bool is_ordered_;
  bool overwrites_;
  std::map<std::string, TestRow> rows_;
};

class WriterHistoryTest : public ::testing::TestWithParam<int> {};

TEST_P(WriterHistoryTest, EachCommitReadsAsTheModelSays) {
  // The seeds run through every combination of these.
  const int seed = GetParam();
  const int form = seed % 3;
  const int index = seed / 3 % 3;
  const int payload = seed / 9 % 4;
  std::mt19937 random(seed);
  const auto adjust = [&](WriteConfig& config) {
    config.global_index = index == 0;
    config.keys.buckets = index == 2 ? 2 : 0;
    config.overwrites_stored = payload == 1;
    if (payload == 2) config.keys.ordering_field.clear();
    config.later_row_wins = payload == 3;
    if (random() % 2 == 0) config.memory_bytes = 8 << 10;
    if (random() % 2 == 0) config.max_file_bytes = 400;
    config.inserts_to_base_files = random() % 4 == 0;
    config.threads = 2;
  };
  WrittenTable table(form == 0 ? TableType::kCopyOnWrite : TableType::kMergeOnRead, adjust,
                     /*changelog=*/form == 2);
  HistoryModel model(table.config);

  int serial = 0;
  for (int commit = 0; commit < 20; ++commit) {
    std::vector<TestRow> all;
    for (int batch = 0; batch < 3; ++batch) {
      std::vector<TestRow> rows(random() % 5);
      for (TestRow& row : rows) {
        row = {std::to_string(random() % 8), commit / 2 + random() % 6,
               random() % 4 == 0 ? "b" : "a", std::to_string(++serial),
               static_cast<RowKind>(random() % 4)};
      }
      if (!rows.empty() && rows.back().kind == RowKind::kUpdateBefore) {
        rows.push_back(rows.back());
        rows.back().kind = RowKind::kUpdateAfter;
        rows.back().ts = commit / 2 + random() % 6;
      }
      ASSERT_OK(table.Write(rows));
      std::ranges::copy(model.Resolve(rows), std::back_inserter(all));
    }
    table.Commit();
    model.Commit(all);
    ASSERT_EQ(table.Rows(), model.Rows()) << "commit " << commit;
    if (random() % 3 == 0) table.Compact();
    if (random() % 4 == 0) ASSERT_OK(table.Restart());
  }
  table.Compact();
  EXPECT_EQ(table.Rows(), model.Rows());
}

INSTANTIATE_TEST_SUITE_P(Seeds, WriterHistoryTest, ::testing::Range(0, 72));

}  // namespace
}  // namespace inlet::hudi
