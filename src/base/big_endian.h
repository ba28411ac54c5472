// These write and read integers as Java's streams do. The type decides the number of bytes.
#pragma once

#include <arrow/util/endian.h>

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace inlet {

template <typename T>
void StoreBigEndian(T value, char* destination) {
  value = arrow::bit_util::ToBigEndian(value);
  std::memcpy(destination, &value, sizeof value);
}

template <typename T>
T LoadBigEndian(const char* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return arrow::bit_util::FromBigEndian(value);
}

template <typename T>
void AppendBigEndian(T value, std::string* out) {
  value = arrow::bit_util::ToBigEndian(value);
  out->append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Removes an integer from the start of the bytes. Returns nothing if they are too few.
template <typename T>
std::optional<T> TakeBigEndian(std::string_view* bytes) {
  T value;
  if (bytes->size() < sizeof value) return std::nullopt;
  std::memcpy(&value, bytes->data(), sizeof value);
  bytes->remove_prefix(sizeof value);
  return arrow::bit_util::FromBigEndian(value);
}

}  // namespace inlet
