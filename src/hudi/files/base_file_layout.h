// These are the Parquet schema and footer keys of a base file.
#pragma once

#include <parquet/schema.h>

#include <memory>

#include "hudi/files/schema.h"

namespace inlet::hudi {

inline constexpr char kAvroSchemaKey[] = "parquet.avro.schema";
inline constexpr char kWriterModelKey[] = "writer.model.name";
inline constexpr char kBloomFilterKey[] = "org.apache.hudi.bloomfilter";
inline constexpr char kMinRecordKey[] = "hoodie_min_record_key";
inline constexpr char kMaxRecordKey[] = "hoodie_max_record_key";

enum class ListLayout {
  /// Hudi writes two levels, and its oldest releases merge nothing else. An element cannot be NULL.
  kTwoLevels,
  kThreeLevels,
};

/// Converts the stored Avro schema as parquet-avro does. Throws what the Parquet library throws.
Result<std::shared_ptr<parquet::schema::GroupNode>> ToBaseFileSchema(const TableSchema& schema,
                                                                     ListLayout lists);

}  // namespace inlet::hudi
