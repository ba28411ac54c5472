#include "hudi/files/log_block.h"

#include "base/big_endian.h"

namespace inlet::hudi {

std::string_view LogBlock::Get(HeaderKey key) const {
  const auto entry = header.find(key);
  return entry != header.end() ? entry->second : std::string_view();
}

BlockFrame FrameBlock(BlockType type, const BlockHeader& header, int64_t content_size) {
  constexpr int32_t kFormatVersion = 1;
  BlockFrame frame{.head = std::string(kLogMagic)};
  AppendBigEndian(int64_t{0}, &frame.head);
  AppendBigEndian(kFormatVersion, &frame.head);
  AppendBigEndian(static_cast<int32_t>(type), &frame.head);
  AppendBigEndian(static_cast<int32_t>(header.size()), &frame.head);
  for (const auto& [key, value] : header) {
    AppendBigEndian(static_cast<int32_t>(key), &frame.head);
    AppendBigEndian(static_cast<int32_t>(value.size()), &frame.head);
    frame.head += value;
  }
  AppendBigEndian(content_size, &frame.head);

  // A footer of no entries. Each of the two lengths leaves itself out, and the first the magic too.
  AppendBigEndian(int32_t{0}, &frame.tail);
  const int64_t size = std::ssize(frame.head) + content_size + std::ssize(frame.tail);
  AppendBigEndian(size, &frame.tail);
  StoreBigEndian<int64_t>(size - std::ssize(kLogMagic), &frame.head[kLogMagic.size()]);
  return frame;
}

std::string EncodeBlock(BlockType type, const BlockHeader& header, std::string_view content) {
  BlockFrame frame = FrameBlock(type, header, std::ssize(content));
  return std::move(frame.head.append(content).append(frame.tail));
}

std::string EncodeAvroBlock(const BlockHeader& header, std::span<const std::string> records) {
  std::string content;
  AppendBigEndian(kAvroContentVersion, &content);
  AppendBigEndian(static_cast<int32_t>(records.size()), &content);
  for (const std::string& record : records) {
    AppendBigEndian(static_cast<int32_t>(record.size()), &content);
    content += record;
  }
  return EncodeBlock(BlockType::kAvroData, header, content);
}

std::string EncodeRollbackBlock(const std::string& instant, const std::string& target_instant) {
  return EncodeBlock(BlockType::kCommand,
                     {{HeaderKey::kInstantTime, instant},
                      {HeaderKey::kTargetInstantTime, target_instant},
                      {HeaderKey::kCommandType, "0"}},
                     "");
}

}  // namespace inlet::hudi
