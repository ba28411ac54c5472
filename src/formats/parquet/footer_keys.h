// Hive and Spark tell by these keys of a Parquet footer how to read dates and timestamps.
#pragma once

namespace inlet::footer_keys {

inline constexpr char kHiveZone[] = "writer.time.zone";
inline constexpr char kHiveProleptic[] = "writer.date.proleptic";
inline constexpr char kSparkVersion[] = "org.apache.spark.version";
inline constexpr char kSparkLegacyCalendar[] = "org.apache.spark.legacyDateTime";

}  // namespace inlet::footer_keys
