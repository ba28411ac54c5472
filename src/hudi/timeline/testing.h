// Only tests include this.
#pragma once

#include <memory>
#include <string>

#include "base/testing.h"
#include "hudi/timeline/file_view.h"
#include "storage/local_storage.h"
#include "storage/uri.h"

namespace inlet::hudi {

/// A table in a temporary directory, whose files a test writes as any writer might have.
class TableTest : public ::testing::Test {
 protected:
  void Create(TableType type) {
    table_ = Must(CreateTable(storage_.get(), uri_, {.name = "t", .type = type}));
  }

  /// Paths are relative to the table.
  void Put(const std::string& path, std::string_view content = "") {
    ASSERT_OK(storage_->Replace(JoinUri(uri_, path), content));
  }
  std::optional<std::string> Get(const std::string& path) {
    return Must(storage_->Read(JoinUri(uri_, path)));
  }
  /// Also marks the partition `p`.
  void PutData(const std::string& name, std::string_view content = "data") {
    ASSERT_OK(MarkPartition(table_, "p", "1"));
    Put("p/" + name, content);
  }

  Timeline LoadTimeline() { return Must(Timeline::Load(table_)); }
  FileView LoadView() { return Must(FileView::Load(table_, LoadTimeline())); }

  static std::vector<std::string> NamesIn(const std::vector<FileSlice>& slices) {
    std::vector<std::string> names;
    for (const FileSlice& slice : slices) {
      if (slice.base) names.push_back(slice.base->name);
      for (const DataFile& log : slice.logs) names.push_back(log.name);
    }
    return names;
  }

  TemporaryDirectory directory_;
  std::string uri_ = "file:" + directory_.path() + "/t";
  std::shared_ptr<Storage> storage_ = MakeLocalStorage();
  Table table_;
};

}  // namespace inlet::hudi
