// A base file's footer sums up its record keys, for the bloom index of a Java writer.
#pragma once

#include <arrow/array.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace inlet::hudi {

/// A KeySummary gathers the range and the bloom filter of a file's keys. Hudi's own filter takes 30
/// hashes a key and 431 KB, however small the file. Readers take both numbers from the filter, so
/// this one has 4 hashes and 32 bits a key, which is wrong about 1 in 5,000 absent keys. It stops
/// growing at 1 MB.
class KeySummary {
 public:
  /// The keys are never NULL.
  void Add(const arrow::StringArray& keys);

  /// These go by the order of Java's strings, and return nothing if there was no key.
  const std::optional<std::string>& min_key() const { return min_key_; }
  const std::optional<std::string>& max_key() const { return max_key_; }
  /// Returns a SIMPLE filter, in Base64.
  std::string BloomFilter() const;

  int64_t filter_bytes() const;
  int64_t memory_bytes() const;

 private:
  void AddToRange(const arrow::StringArray& keys);

  /// The hashes are kept until the filter's size is known.
  std::vector<uint32_t> hashes_;
  /// The bits are empty until the filter has reached its largest size.
  std::string full_bits_;
  std::optional<std::string> min_key_;
  std::optional<std::string> max_key_;
};

}  // namespace inlet::hudi
