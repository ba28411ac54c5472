// Sample values of every type, for tests only. A value is written as JSON, and two values are the
// same key exactly if their JSON is the same, so that a test's model can work on plain strings.
#pragma once

#include <arrow/api.h>
#include <arrow/json/from_string.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "base/testing.h"
#include "types/rows.h"
#include "types/type.h"

namespace inlet {

using JsonRow = std::vector<std::string>;
using JsonRows = std::vector<JsonRow>;

struct Samples {
  Type type;
  /// The values rise strictly, from NULL.
  std::vector<std::string> values;

  int64_t Rank(const std::string& value) const {
    return std::ranges::find(values, value) - values.begin();
  }
};

inline const std::vector<Samples>& AllSamples() {
  using enum TypeId;
  const std::string long_text(60, 'x');
  static const std::vector<Samples> samples = {
      {Type::Of(kNull), {"null"}},
      {Type::Of(kBoolean), {"null", "false", "true"}},
      {Type::Of(kTinyInt), {"null", "-128", "-1", "0", "1", "127"}},
      {Type::Of(kSmallInt), {"null", "-32768", "-1", "0", "255", "256", "32767"}},
      {Type::Of(kInt), {"null", "-2147483648", "-1", "0", "1", "65536", "2147483647"}},
      {Type::Of(kBigInt), {"null", "-9223372036854775808", "-1", "0", "7", "9223372036854775807"}},
      {Type::Of(kFloat), {"null", "-Inf", "-1.5", "0.0", "0.25", "1e30"}},
      {Type::Of(kDouble), {"null", "-1e300", "-0.5", "0.0", "1e-300", "2.0", "Inf"}},
      {Type::Decimal(38, 1),
       {"null", R"("-99999999999999999999999.9")", R"("-0.1")", R"("0.0")", R"("1.5")",
        R"("99999999999999999999999.9")"}},
      {Type::String(),
       {"null", R"("")", R"("\u0000")", R"("\u0000\u0001")", R"("\u0001")", R"("a")",
        R"("a\u0000")", R"("ab")", '"' + long_text + '"', '"' + long_text + "y\"", R"("é")"}},
      {Type::Bytes(), {"null", R"("")", R"("a")", R"("b")"}},
      {Type::Of(kDate), {"null", "-1", "0", "20000"}},
      {Type::Of(kTime), {"null", "0", "86399999"}},
      {Type::TimestampLtz(3), {"null", "-1000", "0", "1700000000000000"}},
      {Type::Of(kIntervalDayTime), {"null", "-5", "5"}},
      {Type::Array(Type::Of(kInt)), {"null", "[]", "[null]", "[-1]", "[-1,null]", "[-1,2]", "[0]"}},
      {Type::Map(Type::String(), Type::Of(kBoolean)),
       {"null", "[]", R"([["a",null]])", R"([["a",true],["b",false]])",
        R"([["b",false],["a",true]])"}},
      {Type::Row({{"s", Type::String()}, {"l", Type::Array(Type::String())}}),
       {"null", "[null,null]", R"(["",["a"]])", R"(["a",[]])", R"(["a",[""]])",
        R"(["a",["",""]])"}},
  };
  return samples;
}

inline const Samples& SamplesOf(TypeId id) {
  return *std::ranges::find(AllSamples(), id, [](const Samples& each) { return each.type.id; });
}

template <typename Values>
const auto& PickOne(const Values& values, std::mt19937& random) {
  return values[random() % values.size()];
}

inline JsonRows RandomRows(const std::vector<Samples>& columns, size_t count,
                           std::mt19937& random) {
  JsonRows rows(count);
  for (JsonRow& row : rows) {
    for (const Samples& column : columns) row.push_back(PickOne(column.values, random));
  }
  return rows;
}

inline Fields FieldsOf(const std::vector<Samples>& columns) {
  Fields fields;
  for (const Samples& column : columns) fields.push_back({"", column.type});
  return fields;
}

inline ArrayPtr ArrayOfJson(const Type& type, const std::string& json) {
  return Must(arrow::json::ArrayFromJSONString(ToArrow(type), json));
}

inline BatchPtr BatchOfJson(const Fields& fields, const JsonRows& rows) {
  arrow::ArrayVector columns;
  for (const Field& field : fields) {
    // The NULL is sliced away, which gives every array an offset.
    std::string json = "[null";
    for (const JsonRow& row : rows) json += "," + row[columns.size()];
    columns.push_back(ArrayOfJson(field.type, json + "]")->Slice(1));
  }
  return MakeBatch(std::ssize(rows), std::move(columns));
}

/// Returns each row as text that tells NaN, -0.0 and the types apart. The arrays must be valid.
inline std::vector<std::string> DescribeRows(const std::vector<BatchPtr>& batches) {
  std::vector<std::string> rows;
  for (const BatchPtr& batch : batches) {
    const size_t first = rows.size();
    rows.resize(first + batch->num_rows());
    for (const ArrayPtr& column : batch->columns()) {
      EXPECT_OK(column->ValidateFull());
      EXPECT_EQ(column->length(), batch->num_rows());
      const std::string type = column->type()->ToString();
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        rows[first + row] += Must(column->GetScalar(row))->ToString() + " as " + type + "; ";
      }
    }
  }
  return rows;
}

inline std::vector<std::string> DescribeRows(const Fields& fields, const JsonRows& rows) {
  return DescribeRows({BatchOfJson(fields, rows)});
}

}  // namespace inlet
