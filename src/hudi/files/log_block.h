// Log files and the archive are both made of blocks, which are framed alike.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace inlet::hudi {

inline constexpr std::string_view kLogMagic = "#HUDI#";

/// The numbers are those in the files.
enum class BlockType { kCommand, kDelete, kCorrupt, kAvroData, kHFileData, kParquetData, kCdcData };

/// The numbers are those in the files. Write only the first four: a reader fails on a key that it
/// lacks.
enum class HeaderKey {
  kInstantTime,
  kTargetInstantTime,
  kSchema,
  kCommandType,
  /// After a log compaction, this lists the instants, joined by commas, whose blocks it replaces.
  kCompactedBlockTimes,
  kRecordPositions,
  kBlockIdentifier,
  kIsPartial,
  kBaseInstantOfPositions,
};

using BlockHeader = std::map<HeaderKey, std::string>;

/// A LogBlock is a block whose content has not been read.
struct LogBlock {
  BlockType type = BlockType::kCommand;
  BlockHeader header;
  /// These are the offsets of the magic, and just past the block.
  int64_t offset = 0;
  int64_t end = 0;
  int64_t content_offset = 0;
  int64_t content_size = 0;

  /// Returns a header's value, or "" if the block lacks it.
  std::string_view Get(HeaderKey key) const;
  std::string_view instant() const { return Get(HeaderKey::kInstantTime); }
  /// Returns whether the block holds rows of the table: Avro, Parquet or HFile.
  bool is_data() const { return type >= BlockType::kAvroData && type <= BlockType::kParquetData; }
  /// Returns whether the block undoes the earlier blocks of the instant in kTargetInstantTime.
  bool is_rollback() const { return type == BlockType::kCommand; }
};

/// A BlockFrame is what goes before and after a block's content.
struct BlockFrame {
  std::string head;
  std::string tail;
};
BlockFrame FrameBlock(BlockType type, const BlockHeader& header, int64_t content_size);

/// An Avro block's content is this version, the count of records, and each after its length: all
/// int32. Java takes any version, and hudi-rs only this one.
inline constexpr int32_t kAvroContentVersion = 3;

/// These give a whole block. A file is any number of blocks, one after another.
std::string EncodeBlock(BlockType type, const BlockHeader& header, std::string_view content);
/// Each record is plain Avro binary of the schema in the header.
std::string EncodeAvroBlock(const BlockHeader& header, std::span<const std::string> records);
std::string EncodeRollbackBlock(const std::string& instant, const std::string& target_instant);

}  // namespace inlet::hudi
