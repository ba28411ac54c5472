#include "types/key_hash.h"

#include <arrow/api.h>

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

#include "types/key_encoder.h"

namespace inlet {
namespace {

constexpr uint64_t kWordOfNull = 0x4e55'4c4c'4e55'4c4c;

constexpr uint64_t SplitMix64(uint64_t state) {
  state += 0x9e37'79b9'7f4a'7c15;
  state = (state ^ (state >> 30)) * 0xbf58'476d'1ce4'e5b9;
  state = (state ^ (state >> 27)) * 0x94d0'49bb'1331'11eb;
  return state ^ (state >> 31);
}

uint64_t WordOfBytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

template <typename Word>
void MixWords(const arrow::Array& column, uint64_t* hashes, Word word) {
  const int64_t rows = column.length();
  if (column.null_count() == 0) {
    for (int64_t row = 0; row < rows; ++row) hashes[row] = SplitMix64(hashes[row] ^ word(row));
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    hashes[row] = SplitMix64(hashes[row] ^ (column.IsNull(row) ? kWordOfNull : word(row)));
  }
}

template <typename Bits>
void MixBits(const arrow::Array& column, uint64_t* hashes) {
  const Bits* values = column.data()->GetValues<Bits>(1);
  MixWords(column, hashes, [values](int64_t row) { return uint64_t{values[row]}; });
}

template <typename Array>
void MixBytes(const arrow::Array& column, uint64_t* hashes) {
  const auto& values = static_cast<const Array&>(column);
  MixWords(column, hashes, [&](int64_t row) { return WordOfBytes(values.GetView(row)); });
}

void MixColumn(const std::shared_ptr<arrow::Array>& column, uint64_t* hashes) {
  if (arrow::is_binary_like(column->type_id()))
    return MixBytes<arrow::BinaryArray>(*column, hashes);
  switch (column->type()->bit_width()) {
    case 1: {
      const auto& flags = static_cast<const arrow::BooleanArray&>(*column);
      return MixWords(flags, hashes, [&](int64_t row) { return uint64_t{flags.Value(row)}; });
    }
    case 8:
      return MixBits<uint8_t>(*column, hashes);
    case 16:
      return MixBits<uint16_t>(*column, hashes);
    case 32:
      return MixBits<uint32_t>(*column, hashes);
    case 64:
      return MixBits<uint64_t>(*column, hashes);
    case 128:
      return MixBytes<arrow::Decimal128Array>(*column, hashes);
    default: {
      const EncodedKeys keys = EncodeKeys({column}, column->length());
      return MixWords(*column, hashes, [&](int64_t row) { return WordOfBytes(keys[row]); });
    }
  }
}

}  // namespace

std::vector<uint64_t> HashKeys(const arrow::ArrayVector& columns, int64_t rows) {
  std::vector<uint64_t> hashes(rows);
  for (const auto& column : columns) MixColumn(column, hashes.data());
  return hashes;
}

}  // namespace inlet
