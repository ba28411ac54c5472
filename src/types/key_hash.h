#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <vector>

namespace inlet {

/// Returns a hash for each row, which is equal where the rows' encoded keys are. Key groups come
/// from it, and stored state depends on those, so it must never change.
///
/// The hash starts as 0, and each column turns it into SplitMix64(hash XOR word). The word is the
/// bits of a value of up to 8 bytes, XXH3-64 of a string's or a decimal's bytes, XXH3-64 of a
/// nested value's encoded key, or a constant for NULL. SplitMix64 is a bijection, so two values of
/// one column of up to 8 bytes never share a hash.
std::vector<uint64_t> HashKeys(const arrow::ArrayVector& columns, int64_t rows);

}  // namespace inlet
