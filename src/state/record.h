// A record is what the database holds under one key. docs/internals/state.md has the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/big_endian.h"

namespace inlet {

/// A state key is an encoded key with its key group, which says what task it moves to.
struct StateKey {
  std::string_view bytes;
  int group = 0;
};

/// Every key in the database starts with an operator's id and the letter of one of its tables.
inline constexpr size_t kOperatorIdBytes = 12;
inline constexpr size_t kTablePrefixBytes = kOperatorIdBytes + 1;

/// A record's header comes before its value, as one big-endian word.
struct RecordHeader {
  static constexpr size_t kBytes = sizeof(uint64_t);
  static constexpr int kTimeBits = 48;

  int group = 0;
  /// The record was last written at this time, in milliseconds since the epoch.
  int64_t written = 0;

  /// REQUIRES: the record has at least kBytes.
  static RecordHeader Read(std::string_view record) {
    const auto word = LoadBigEndian<uint64_t>(record.data());
    return {static_cast<int>(word >> kTimeBits),
            static_cast<int64_t>(word & ((uint64_t{1} << kTimeBits) - 1))};
  }

  void AppendTo(std::string* out) const {
    AppendBigEndian((static_cast<uint64_t>(group) << kTimeBits) | static_cast<uint64_t>(written),
                    out);
  }
};

}  // namespace inlet
