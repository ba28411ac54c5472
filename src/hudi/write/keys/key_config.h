#pragma once

#include <optional>
#include <string>
#include <vector>

namespace inlet::hudi {

/// A KeyConfig says how a row's columns give its record key, its partition, its ordering value and
/// its bucket.
struct KeyConfig {
  /// Only append mode may have no key fields.
  std::vector<std::string> key_fields;
  /// Whether a key of one field is `id:1` rather than `1`. A TableWriter infers it from stored
  /// rows.
  bool names_single_field = false;

  std::vector<std::string> partition_fields;
  bool hive_style = false;
  bool url_encode = false;
  /// NULL and empty values go to this partition. Hudi 0.10 and 0.11 use `default`.
  std::string default_partition = "__HIVE_DEFAULT_PARTITION__";
  /// This is the pattern for a lone DATE or TIMESTAMP partition column beside a key of one field.
  /// If unset it is Flink's, `yyyyMMdd` or `yyyyMMddHH`; "" gives the value's plain text.
  std::optional<std::string> partition_format;

  /// This is the precombine field. With none, the later row wins.
  std::string ordering_field;

  /// A count above 0 chooses the bucket index.
  int buckets = 0;
  /// Buckets hash these key fields, or all of them if none is named.
  std::vector<std::string> bucket_fields;
  /// Whether a key is hashed by the parts that Hudi 0.14 finds in its text, rather than by its
  /// whole values. They differ only if a value holds `:` or `,`.
  bool hashes_key_text = false;
  /// Whether a TIMESTAMP in a key or a path is Java's text for it in the host's zone, rather than
  /// its stored number.
  bool timestamps_as_text = false;
};

}  // namespace inlet::hudi
