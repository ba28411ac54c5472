#include <arrow/io/memory.h>

#include <algorithm>

#include "base/big_endian.h"
#include "base/text.h"
#include "formats/rows/stored_values.h"
#include "hudi/files/avro_mapping.h"
#include "hudi/files/data_block.h"
#include "hudi/files/log_file.h"

namespace inlet::hudi {
namespace {

constexpr int64_t kMagicBytes = std::ssize(kLogMagic);
constexpr int64_t kLengthBytes = sizeof(int64_t);
/// A smaller file is read whole, which saves a server several requests for each block.
constexpr int64_t kSmallFileBytes = 256 << 10;
constexpr int64_t kScanBytes = 1 << 20;
constexpr int64_t kUsualHeadBytes = 16 << 10;

template <typename T>
Result<T> WhileReadingLog(Result<T> result, const std::string& location) {
  if (result.ok()) return result;
  return WithContext(result.status(), fmt::format("reading {}", location));
}

// Takes what lies between a block's first length and its content. False if the bytes end first.
Result<bool> TakeHead(std::string_view* bytes, LogBlock* block) {
  const auto version = TakeBigEndian<int32_t>(bytes);
  const auto type = TakeBigEndian<int32_t>(bytes);
  const auto entries = TakeBigEndian<int32_t>(bytes);
  if (!entries) return false;
  if (*version != 1) return Error("it has log format version {}, and Inlet reads only 1", *version);
  if (*type < 0 || *type > static_cast<int>(BlockType::kCdcData)) {
    return Error("it has the unknown type {}", *type);
  }
  block->type = static_cast<BlockType>(*type);
  for (int32_t i = 0; i < *entries; ++i) {
    const auto key = TakeBigEndian<int32_t>(bytes);
    const auto size = TakeBigEndian<uint32_t>(bytes);
    if (!size || *size > bytes->size()) return false;
    block->header[static_cast<HeaderKey>(*key)] = bytes->substr(0, *size);
    bytes->remove_prefix(*size);
  }
  const auto content_size = TakeBigEndian<int64_t>(bytes);
  block->content_size = content_size.value_or(0);
  return content_size.has_value();
}

// How the block's schema stores a timestamp, which a delete holds as a bare number.
int64_t FindTicksPerSecond(const LogBlock& block, const Field& column) {
  const int64_t as_derived = column.type.precision <= 3 ? 1'000 : 1'000'000;
  if (!column.type.is_timestamp()) return as_derived;
  const auto schema = AvroSchema::Parse({std::string(block.Get(HeaderKey::kSchema))});
  if (!schema.ok()) return as_derived;
  const AvroType* type = &(*schema)->root();
  for (const std::string& name : SplitText(column.name, '.')) {
    const std::optional<int> index = FindStoredName(type->names, name);
    if (type->kind != AvroType::Kind::kRecord || !index) return as_derived;
    type = &WithoutNull(*type->children[*index]);
  }
  return type->ticks_per_second;
}

}  // namespace

LogFileReader::LogFileReader(std::shared_ptr<arrow::io::RandomAccessFile> file, std::string uri,
                             int64_t size)
    : file_(std::move(file)), uri_(std::move(uri)), size_(size) {}

Result<std::unique_ptr<LogFileReader>> LogFileReader::Open(Storage& storage,
                                                           const std::string& uri) {
  ARROW_ASSIGN_OR_RAISE(auto file, storage.Open(uri));
  return Open(std::move(file), uri);
}

Result<std::unique_ptr<LogFileReader>> LogFileReader::Open(
    std::shared_ptr<arrow::io::RandomAccessFile> file, std::string uri) {
  ARROW_ASSIGN_OR_RAISE(const int64_t size, WhileReadingLog(file->GetSize(), uri));
  if (size > 0 && size <= kSmallFileBytes) {
    ARROW_ASSIGN_OR_RAISE(auto bytes, WhileReadingLog(ReadExactly(*file, 0, size), uri));
    file = std::make_shared<arrow::io::BufferReader>(std::move(bytes));
  }
  return std::unique_ptr<LogFileReader>(new LogFileReader(std::move(file), std::move(uri), size));
}

std::string LogFileReader::Location(int64_t offset) const {
  return fmt::format("{}, the block at byte {}", uri_, offset);
}

Result<std::optional<LogBlock>> LogFileReader::Next() {
  while (size_ - position_ >= kMagicBytes) {
    const int64_t offset = position_;
    ARROW_ASSIGN_OR_RAISE(const auto end, WhileReadingLog(FindBlockEnd(offset), Location(offset)));
    if (!end) {
      ARROW_ASSIGN_OR_RAISE(position_,
                            WhileReadingLog(FindMagic(offset + kMagicBytes), Location(offset)));
      ++corrupt_blocks_;
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(LogBlock block,
                          WhileReadingLog(ReadFrame(offset, *end), Location(offset)));
    position_ = *end;
    if (block.type != BlockType::kCorrupt) return std::optional(std::move(block));
    ++corrupt_blocks_;
  }
  return std::nullopt;
}

// Nothing if the block is torn.
Result<std::optional<int64_t>> LogFileReader::FindBlockEnd(int64_t offset) const {
  const auto read = [&](int64_t from) {
    return ReadExactly(*file_, from, std::min(kMagicBytes + kLengthBytes, size_ - from));
  };
  ARROW_ASSIGN_OR_RAISE(const auto first_bytes, read(offset));
  auto first = std::string_view(*first_bytes);
  if (!first.starts_with(kLogMagic)) {
    return Error("it does not start with {}, so this is not a Hudi log file", kLogMagic);
  }
  first.remove_prefix(kMagicBytes);
  const int64_t start = offset + kMagicBytes + kLengthBytes;
  const std::optional<int64_t> length = TakeBigEndian<int64_t>(&first);
  if (!length || *length < kLengthBytes || *length > size_ - start) return std::nullopt;

  ARROW_ASSIGN_OR_RAISE(const auto last_bytes, read(start + *length - kLengthBytes));
  auto last = std::string_view(*last_bytes);
  if (TakeBigEndian<int64_t>(&last) != *length + kMagicBytes) return std::nullopt;
  if (std::ssize(last) == kMagicBytes && last != kLogMagic) return std::nullopt;
  return start + *length;
}

// The file's size if there is none.
Result<int64_t> LogFileReader::FindMagic(int64_t from) const {
  // Small reads first, or a run of torn blocks would cost a megabyte each.
  for (int64_t step = 4096; size_ - from >= kMagicBytes; step = std::min(4 * step, kScanBytes)) {
    ARROW_ASSIGN_OR_RAISE(const auto bytes,
                          ReadExactly(*file_, from, std::min(step, size_ - from)));
    const size_t found = std::string_view(*bytes).find(kLogMagic);
    if (found != std::string_view::npos) return from + static_cast<int64_t>(found);
    from += bytes->size() - kMagicBytes + 1;
  }
  return size_;
}

Result<LogBlock> LogFileReader::ReadFrame(int64_t offset, int64_t end) const {
  const int64_t start = offset + kMagicBytes + kLengthBytes;
  const int64_t limit = std::min(end - kLengthBytes - start, kMaxRecordBytes);
  for (int64_t size = std::min(kUsualHeadBytes, limit);; size = std::min(8 * size, limit)) {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, ReadExactly(*file_, start, size));
    auto rest = std::string_view(*bytes);
    LogBlock block{.offset = offset, .end = end};
    ARROW_ASSIGN_OR_RAISE(const bool is_whole, TakeHead(&rest, &block));
    if (!is_whole && size == limit) return Error("its header is damaged");
    if (!is_whole) continue;
    block.content_offset = start + size - std::ssize(rest);
    if (block.content_size < 0 || block.content_size > end - kLengthBytes - block.content_offset) {
      return Error("its content of {} bytes runs past its end", block.content_size);
    }
    return block;
  }
}

Result<RowStream> LogFileReader::ReadRows(const LogBlock& block, const Fields& columns,
                                          int64_t batch_rows) const {
  const std::string location = Location(block.offset);
  if (block.type == BlockType::kHFileData) {
    return Error("reading {}: HFile blocks are not supported; compact the table with Hudi",
                 location);
  }
  if (!block.is_data()) return Error("reading {}: it is not a data block", location);
  if (EqualsIgnoreCase(block.Get(HeaderKey::kIsPartial), "true")) {
    return Error(
        "reading {}: partial updates are not supported; compact the table with Hudi, and "
        "set 'hoodie.spark.sql.merge.into.partial.updates' to false",
        location);
  }
  return ReadDataBlock(file_, block, location, columns, batch_rows);
}

Result<DeletedKeys> LogFileReader::ReadDeletes(const LogBlock& block,
                                               const std::optional<Field>& ordering) const {
  const auto read = [&]() -> Result<DeletedKeys> {
    if (block.type != BlockType::kDelete) return Error("it is not a delete block");
    ARROW_ASSIGN_OR_RAISE(const auto bytes,
                          ReadExactly(*file_, block.content_offset, block.content_size));
    const auto content = std::string_view(*bytes);
    if (!ordering) return DecodeDeletes(content, std::nullopt);
    return DecodeDeletes(content, ordering->type, FindTicksPerSecond(block, *ordering));
  };
  return WhileReadingLog(read(), Location(block.offset));
}

Result<std::vector<std::string>> LogFileReader::ReadRecords(const LogBlock& block) const {
  const auto read = [&]() -> Result<std::vector<std::string>> {
    if (block.type != BlockType::kAvroData) return Error("it is not an Avro data block");
    BlockRecords reader(file_, block);
    std::vector<std::string> records;
    for (std::string_view record;; records.emplace_back(record)) {
      ARROW_ASSIGN_OR_RAISE(const bool has_record, reader.Next(&record));
      if (!has_record) return records;
    }
  };
  return WhileReadingLog(read(), Location(block.offset));
}

}  // namespace inlet::hudi
