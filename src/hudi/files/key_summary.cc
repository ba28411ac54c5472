#include "hudi/files/key_summary.h"

#include <arrow/util/base64.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/big_endian.h"

namespace inlet::hudi {
namespace {

constexpr int32_t kHashesPerKey = 4;
/// With 8 bits for each hash, this is also the most hashes that wait.
constexpr size_t kMaxFilterBytes = 1 << 20;
constexpr size_t kMinFilterBytes = 128;

// MurmurHash2 as Hadoop has it: the last bytes go in with their signs, and in reverse.
uint32_t HadoopMurmur(std::string_view key, uint32_t seed) {
  constexpr uint32_t kMultiplier = 0x5BD1E995;
  uint32_t hash = seed ^ static_cast<uint32_t>(key.size());
  for (; key.size() >= sizeof(uint32_t); key.remove_prefix(sizeof(uint32_t))) {
    uint32_t word = 0;
    std::memcpy(&word, key.data(), sizeof word);
    word *= kMultiplier;
    hash = hash * kMultiplier ^ (word ^ word >> 24) * kMultiplier;
  }
  if (!key.empty()) {
    uint32_t tail = 0;
    for (const char byte : key) tail = tail << 8 ^ static_cast<uint32_t>(static_cast<int8_t>(byte));
    hash = (hash ^ tail) * kMultiplier;
  }
  hash = (hash ^ hash >> 13) * kMultiplier;
  return hash ^ hash >> 15;
}

void SetBits(const std::vector<uint32_t>& hashes, std::string* bits) {
  const auto bit_count = static_cast<uint32_t>(8 * bits->size());
  char* bytes = bits->data();
  for (const uint32_t hash : hashes) {
    const uint32_t magnitude = static_cast<int32_t>(hash) < 0 ? -hash : hash;
    const uint32_t bit = magnitude % bit_count;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] | 1 << bit % 8);
  }
}

// Java compares UTF-16, where a pair of surrogates comes before U+E000 to U+FFFF.
bool IsBeforeInJava(std::string_view left, std::string_view right) {
  const auto [in_left, in_right] = std::ranges::mismatch(left, right);
  if (in_left == left.end() || in_right == right.end()) return in_right != right.end();
  const auto rank = [](uint8_t byte) { return byte == 0xEE || byte == 0xEF ? byte + 0x10 : byte; };
  return rank(*in_left) < rank(*in_right);
}

}  // namespace

void KeySummary::Add(const arrow::StringArray& keys) {
  if (keys.length() == 0) return;
  AddToRange(keys);
  const size_t first = hashes_.size();
  hashes_.resize(first + keys.length() * kHashesPerKey);
  // Each hash seeds the key's next one. Going across the keys lets the processor overlap them.
  const uint32_t* seeds = nullptr;
  for (int round = 0; round < kHashesPerKey; ++round) {
    uint32_t* hashes = &hashes_[first + round * keys.length()];
    for (int64_t i = 0; i < keys.length(); ++i) {
      hashes[i] = HadoopMurmur(keys.GetView(i), seeds != nullptr ? seeds[i] : 0);
    }
    seeds = hashes;
  }
  if (full_bits_.empty() && hashes_.size() < kMaxFilterBytes) return;
  full_bits_.resize(kMaxFilterBytes);
  SetBits(hashes_, &full_bits_);
  hashes_.clear();
}

void KeySummary::AddToRange(const arrow::StringArray& keys) {
  std::string_view least = min_key_ ? *min_key_ : keys.GetView(0);
  std::string_view greatest = max_key_ ? *max_key_ : keys.GetView(0);
  for (int64_t i = 0; i < keys.length(); ++i) {
    const std::string_view key = keys.GetView(i);
    if (IsBeforeInJava(key, least)) least = key;
    if (IsBeforeInJava(greatest, key)) greatest = key;
  }
  min_key_ = std::string(least);
  max_key_ = std::string(greatest);
}

std::string KeySummary::BloomFilter() const {
  constexpr int32_t kVersion = -1;
  constexpr char kMurmur = 1;
  std::string bits = full_bits_;
  bits.resize(std::max({bits.size(), hashes_.size(), kMinFilterBytes}));
  SetBits(hashes_, &bits);
  std::string filter;
  AppendBigEndian(kVersion, &filter);
  AppendBigEndian(kHashesPerKey, &filter);
  filter.push_back(kMurmur);
  AppendBigEndian(static_cast<int32_t>(8 * bits.size()), &filter);
  return arrow::util::base64_encode(filter + bits);
}

int64_t KeySummary::filter_bytes() const {
  return std::max(std::ssize(full_bits_), std::ssize(hashes_)) * 4 / 3;
}

int64_t KeySummary::memory_bytes() const {
  return static_cast<int64_t>(hashes_.capacity() * sizeof(uint32_t) + full_bits_.size());
}

}  // namespace inlet::hudi
