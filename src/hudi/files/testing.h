// For the tests of this folder only.
#pragma once

#include <string>
#include <vector>

#include "formats/testing.h"
#include "hudi/files/base_file.h"
#include "hudi/files/schema.h"
#include "storage/local_storage.h"

namespace inlet::hudi {

inline std::shared_ptr<arrow::StringArray> Strings(const Lines& values) {
  arrow::StringBuilder builder;
  EXPECT_OK(builder.AppendValues(values));
  return std::static_pointer_cast<arrow::StringArray>(Must(builder.Finish()));
}

/// Rows of JSON as a writer takes them, with the keys k0, k1 and so on from `first`.
inline BatchPtr Stamped(const TableSchema& schema, const Lines& json, int first = 0) {
  Lines keys;
  for (int i = 0; i < std::ssize(json); ++i) keys.push_back(fmt::format("k{}", first + i));
  const BatchPtr rows = DecodeBatch(NewFormat("json"), schema.fields(), json);
  return Must(StampRows(schema, {.instant = "001", .task = 2, .first_sequence = first},
                        Strings(keys), *rows));
}

/// The rows, and `error: ...` if reading fails.
inline Lines Drain(const Result<RowStream>& stream, const Fields& columns) {
  if (!stream.ok()) return {"error: " + ErrorText(stream)};
  Lines lines;
  while (true) {
    const Result<BatchPtr> rows = (*stream)->Next();
    if (!rows.ok()) lines.push_back("error: " + ErrorText(rows));
    if (!rows.ok() || *rows == nullptr) return lines;
    EXPECT_TRUE((*rows)->schema()->Equals(ToArrow(columns)));
    for (std::string& line : Show(**rows, columns)) lines.push_back(std::move(line));
  }
}

class FilesTest : public ::testing::Test {
 protected:
  std::string Content() { return *Must(storage_->Read(uri_)); }

  TemporaryDirectory directory_;
  std::shared_ptr<Storage> storage_ = MakeLocalStorage();
  std::string uri_ = "file:" + directory_.path() + "/data";
};

}  // namespace inlet::hudi
