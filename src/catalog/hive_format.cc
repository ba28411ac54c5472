#include "catalog/hive_format.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/text.h"

namespace inlet {
namespace {

struct Classes {
  HiveFormat format;
  std::string_view stored_as;
  std::string_view serde;
  std::string_view input_format;
  std::string_view output_format;
};

constexpr std::string_view kTextSerde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
constexpr std::string_view kTextInput = "org.apache.hadoop.mapred.TextInputFormat";
constexpr std::string_view kTextOutput =
    "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";

constexpr auto kFormats = std::to_array<Classes>({
    {HiveFormat::kText, "TEXTFILE", kTextSerde, kTextInput, kTextOutput},
    {HiveFormat::kParquet, "PARQUET", "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"},
    {HiveFormat::kOrc, "ORC", "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
     "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
     "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"},
    // HCatalog's SerDe is the one that every Hive version has.
    {HiveFormat::kJson, "JSONFILE", "org.apache.hive.hcatalog.data.JsonSerDe", kTextInput,
     kTextOutput},
    {HiveFormat::kCsv, "TEXTFILE", "org.apache.hadoop.hive.serde2.OpenCSVSerde", kTextInput,
     kTextOutput},
    {HiveFormat::kAvro, "AVRO", "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat"},
    {HiveFormat::kSequenceFile, "SEQUENCEFILE", kTextSerde,
     "org.apache.hadoop.mapred.SequenceFileInputFormat",
     "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat"},
    {HiveFormat::kRcFile, "RCFILE",
     "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
     "org.apache.hadoop.hive.ql.io.RCFileInputFormat",
     "org.apache.hadoop.hive.ql.io.RCFileOutputFormat"},
});

const Classes& ClassesOf(HiveFormat format) {
  return *std::ranges::find(kFormats, format, &Classes::format);
}

// Classes moved between packages over the years, and JsonSerDe has three makers.
bool IsSameClass(std::string_view left, std::string_view right) {
  return left.substr(left.rfind('.') + 1) == right.substr(right.rfind('.') + 1);
}

}  // namespace

Result<HiveFormat> ParseStoredAs(std::string_view name) {
  std::vector<std::string> names;
  for (const Classes& classes : kFormats) {
    // Hive also takes PARQUETFILE, ORCFILE and AVROFILE.
    if (EqualsIgnoreCase(name, classes.stored_as) ||
        EqualsIgnoreCase(name, fmt::format("{}FILE", classes.stored_as))) {
      return classes.format;
    }
    names.emplace_back(classes.stored_as);
  }
  const std::string hint = DidYouMean(ToUpper(name), names);
  return Error("unknown file format '{}'{}", Excerpt(name),
               hint.empty() ? "; use PARQUET, ORC or TEXTFILE" : hint);
}

std::string_view StoredAsName(HiveFormat format) { return ClassesOf(format).stored_as; }

HiveStorage MakeHiveStorage(HiveFormat format) {
  const Classes& classes = ClassesOf(format);
  return {.serde = std::string(classes.serde),
          .input_format = std::string(classes.input_format),
          .output_format = std::string(classes.output_format),
          .serde_parameters = {{"serialization.format", "1"}}};
}

Result<HiveFormat> DetectHiveFormat(const HiveStorage& storage) {
  for (const Classes& classes : kFormats) {
    if (IsSameClass(storage.serde, classes.serde) &&
        IsSameClass(storage.input_format, classes.input_format)) {
      return classes.format;
    }
  }
  return Error("the SerDe '{}' with the input format '{}' is not supported", Excerpt(storage.serde),
               Excerpt(storage.input_format));
}

bool IsHudiTable(const TableDefinition& table) {
  if (!table.hive) return false;
  const std::string provider = table.options.GetText("spark.sql.sources.provider").value_or("");
  return table.hive->input_format.find(".Hoodie") != std::string::npos ||
         ToLower(provider).ends_with("hudi");
}

}  // namespace inlet
