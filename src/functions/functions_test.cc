// What SQL cases cannot show: slices of batches, caches, and limits.
#include <arrow/api.h>

#include <random>
#include <string>
#include <vector>

#include "base/testing.h"
#include "functions/expression.h"
#include "types/value_text.h"

namespace inlet {
namespace {

using Strings = std::vector<std::string>;

ExpressionPtr Apply(std::string_view name, Expressions arguments,
                    const FunctionContext& context = {}) {
  return Must(MakeCall(name, std::move(arguments), context));
}

ExpressionPtr Text(std::string_view value) { return MakeStringLiteral(value); }

const ExpressionPtr kInput = MakeColumn(0, Type::String(), "s");

BatchPtr BatchOf(const ArrayPtr& column) {
  return arrow::RecordBatch::Make(arrow::schema({{"s", column->type()}}), column->length(),
                                  {column});
}

/// "NULL" stands for NULL.
BatchPtr BatchOf(const Strings& values) {
  arrow::StringBuilder builder;
  for (const std::string& value : values)
    EXPECT_OK(value == "NULL" ? builder.AppendNull() : builder.Append(value));
  return BatchOf(Must(builder.Finish()));
}

Strings Evaluate(const ExpressionPtr& expression, const BatchPtr& batch) {
  const ArrayPtr values = Must(expression->Evaluate(*batch));
  EXPECT_OK(values->ValidateFull());
  EXPECT_TRUE(values->type()->Equals(ToArrow(expression->type())));
  Strings texts;
  for (int64_t row = 0; row < values->length(); ++row)
    texts.push_back(ValueText(*values, row, expression->type()));
  return texts;
}

/// Times around the end of daylight saving in New York, in no order.
BatchPtr Times(const Type& type, int count) {
  std::mt19937_64 random(4);
  arrow::TimestampBuilder builder(ToArrow(type), arrow::default_memory_pool());
  for (int i = 0; i < count; ++i) {
    const int64_t spread = int64_t{1'000} << i % 38;
    EXPECT_OK(builder.Append(1'793'512'800'000'000 + static_cast<int64_t>(random() % spread) -
                             spread / 2));
  }
  return BatchOf(Must(builder.Finish()));
}

TEST(ExpressionTest, ASliceOfABatchGivesTheSameValues) {
  const ExpressionPtr number = Must(MakeTryCast(kInput, Type::Of(TypeId::kInt), {}));
  const ExpressionPtr pieces = Apply("SPLIT", {kInput, Text(",")});
  const BatchPtr batch =
      BatchOf(Strings{"7", "NULL", "1,2", "", "x", "NULL", "12", "中,文", "0", "3,x", "-4"});
  for (const ExpressionPtr& expression :
       {Apply("COALESCE", {number, Apply("CHAR_LENGTH", {kInput})}),
        Apply("IF", {Apply("LIKE", {kInput, Text("%,%")}), pieces, Apply("ARRAY", {Text("none")})}),
        Must(MakeTryCast(pieces, Type::Array(Type::Of(TypeId::kInt)), {})),
        Apply("JSON_STRING", {Apply("ROW", {number, pieces})}),
        Apply("IN", {kInput, Text("x"), Text("7")})}) {
    const Strings all = Evaluate(expression, batch);
    for (int64_t first = 1; first <= batch->num_rows(); ++first) {
      EXPECT_EQ(Evaluate(expression, batch->Slice(first)), Strings(all.begin() + first, all.end()))
          << expression->ToString();
    }
  }
}

TEST(ExpressionTest, RowsThatAConditionExcludesDoNotFail) {
  const ExpressionPtr number = Must(MakeCast(kInput, Type::Of(TypeId::kInt), {}));
  const ExpressionPtr is_safe =
      Apply("AND", {Apply("IS_DIGIT", {kInput}), Apply(">", {number, MakeIntegerLiteral(0)})});
  const ExpressionPtr quotient = Apply("/", {MakeIntegerLiteral(12), number});
  const BatchPtr batch = BatchOf(Strings{"4", "x", "0", "NULL"});
  EXPECT_EQ(Evaluate(Apply("CASE", {is_safe, quotient}), batch),
            (Strings{"3", "NULL", "NULL", "NULL"}));
  EXPECT_ERROR(quotient->Evaluate(*batch), "'x' is not a valid INT; TRY_CAST");
}

TEST(DateFormatTest, RememberedTextsAreThoseOfEachRowAlone) {
  const FunctionContext context = {.zone = Must(TimeZone::Find("America/New_York"))};
  for (const Type& type : {Type::Timestamp(6), Type::TimestampLtz(6)}) {
    const BatchPtr batch = Times(type, 300);
    for (const char* pattern : {"yyyy-MM-dd", "HH", "a", "dd HH:mm XXX", "ss", "SSS", "A"}) {
      const ExpressionPtr format =
          Apply("DATE_FORMAT", {MakeColumn(0, type, "s"), Text(pattern)}, context);
      const Strings together = Evaluate(format, batch);
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        ASSERT_EQ(together[row], Evaluate(format, batch->Slice(row, 1))[0]) << pattern;
      }
    }
  }
}

TEST(DateFormatTest, MoreRowsTakeNoMoreBuffers) {
  const Type type = Type::Timestamp(3);
  const ExpressionPtr format = Apply("DATE_FORMAT", {MakeColumn(0, type, "s"), Text("yyyy-MM-dd")});
  const auto count_buffers = [&](const BatchPtr& batch) {
    const int64_t before = arrow::default_memory_pool()->num_allocations();
    EXPECT_OK(format->Evaluate(*batch));
    return arrow::default_memory_pool()->num_allocations() - before;
  };
  EXPECT_EQ(count_buffers(Times(type, 100)), count_buffers(Times(type, 20'000)));
}

TEST(LimitsTest, LongTextsAreMatchedOrRefused) {
  const BatchPtr batch = BatchOf(Strings{std::string(100'000, 'a') + "b!"});
  EXPECT_EQ(Evaluate(Apply("LIKE", {kInput, Text("%a%a%a%a%a%b")}), batch), Strings{"FALSE"});
  EXPECT_EQ(Evaluate(Apply("REGEXP", {kInput, Text("^(a|b)*!")}), batch), Strings{"TRUE"});
  const BatchPtr tricky = BatchOf(Strings{std::string(60, 'a') + "!"});
  EXPECT_ERROR(Apply("REGEXP", {kInput, Text("^(a+)+$")})->Evaluate(*tricky), "too many steps");
  EXPECT_ERROR(Apply("REPEAT", {kInput, MakeIntegerLiteral(1'000'000)})->Evaluate(*batch),
               "256 MB");
}

TEST(LimitsTest, DeepJsonIsBrokenAndDeepPathsAreRefused) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  const BatchPtr batch = BatchOf(Strings{nested(1'000), nested(1'001), nested(1'000'000)});
  const ExpressionPtr null = MakeSymbol("NULL");
  EXPECT_EQ(
      Evaluate(Apply("JSON_QUERY", {kInput, Text("$"), MakeSymbol("WITHOUT"), null, null}), batch),
      (Strings{nested(1'000), "NULL", "NULL"}));
  EXPECT_ERROR(MakeCall("JSON_EXISTS",
                        {kInput, Text("$[?" + std::string(5'000, '(')), MakeSymbol("FALSE")}, {}),
               "at most 1000 bytes");
}

}  // namespace
}  // namespace inlet
