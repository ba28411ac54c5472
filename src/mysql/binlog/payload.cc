#include "mysql/binlog/payload.h"

#include <algorithm>

#include "mysql/binlog/byte_reader.h"

namespace inlet::mysql {
namespace {

constexpr uint64_t kAlgorithmField = 2;
constexpr uint64_t kZstd = 0;
constexpr uint64_t kUncompressed = 255;
constexpr size_t kUnpackStep = 64 << 10;
/// MySQL's own limit.
constexpr size_t kMostEventBytes = 1 << 30;

}  // namespace

Status Payload::Open(const Event& event) {
  ByteReader reader(event.body);
  uint64_t algorithm = kUncompressed;
  while (const uint64_t field = reader.Packed()) {
    const std::string_view value = reader.PackedBytes();
    if (field == kAlgorithmField) algorithm = ByteReader(value).Packed();
  }
  if (!reader.ok() || (algorithm != kZstd && algorithm != kUncompressed)) {
    return DamagedBinlog("a compressed transaction");
  }
  if (!zstd_) {
    ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(arrow::Compression::ZSTD));
    ARROW_ASSIGN_OR_RAISE(zstd_, codec->MakeDecompressor());
  }
  is_open_ = true;
  is_compressed_ = algorithm == kZstd;
  packed_ = reader.rest();
  begin_ = end_ = 0;
  return zstd_->Reset();
}

Result<bool> Payload::Unpack(size_t wanted) {
  if (end_ - begin_ >= wanted) return true;
  std::copy(unpacked_.data() + begin_, unpacked_.data() + end_, unpacked_.data());
  end_ -= std::exchange(begin_, 0);
  while (end_ < wanted) {
    // It grows with what arrives, whatever size the event claims.
    if (unpacked_.size() < end_ + kUnpackStep) unpacked_.resize(end_ + kUnpackStep);
    size_t read = 0;
    size_t written = 0;
    if (is_compressed_) {
      const auto step =
          zstd_->Decompress(std::ssize(packed_), reinterpret_cast<const uint8_t*>(packed_.data()),
                            kUnpackStep, reinterpret_cast<uint8_t*>(unpacked_.data() + end_));
      if (!step.ok()) return DamagedBinlog("a compressed transaction");
      read = step->bytes_read;
      written = step->bytes_written;
    } else {
      read = written = packed_.copy(unpacked_.data() + end_, kUnpackStep);
    }
    if (read == 0 && written == 0) return false;
    packed_.remove_prefix(read);
    end_ += written;
  }
  return true;
}

Result<std::optional<Event>> Payload::Next() {
  if (!is_open_) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(bool is_whole, Unpack(Event::kHeaderBytes));
  if (!is_whole && begin_ == end_) {
    is_open_ = false;
    if (unpacked_.size() > 2 * kUnpackStep) std::string().swap(unpacked_);
    return std::nullopt;
  }
  const size_t size = is_whole ? Event::SizeOf(std::string_view(unpacked_).substr(begin_)) : 0;
  if (is_whole && size <= kMostEventBytes) {
    ARROW_ASSIGN_OR_RAISE(is_whole, Unpack(size));
  }
  if (!is_whole || size > kMostEventBytes) return DamagedBinlog("a compressed transaction");
  begin_ += size;
  return Event::Parse(std::string_view(unpacked_).substr(begin_ - size, size), /*trailer=*/0);
}

}  // namespace inlet::mysql
