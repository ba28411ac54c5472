#include "formats/avro/avro_container.h"

#include <arrow/api.h>
#include <arrow/io/buffered.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <zlib.h>

#include <random>

#include "base/big_endian.h"
#include "base/text.h"
#include "base/varint.h"
#include "formats/avro/avro_reader.h"
#include "formats/avro/avro_writer.h"
#include "formats/rows/row_decoder.h"
#include "formats/text/compression.h"

namespace inlet {
namespace {

using arrow::Compression;

constexpr std::string_view kMagic = "Obj\1";
constexpr int64_t kMarkerBytes = 16;
constexpr size_t kBlockBytes = 64'000;
constexpr int64_t kReadAheadBytes = 1 << 20;

constexpr TextCodec kCodecs[] = {
    {.name = "null", .compression = Compression::UNCOMPRESSED},
    {.name = "snappy", .compression = Compression::SNAPPY},
    {.name = "deflate", .compression = Compression::GZIP, .framing = TextCodec::Framing::kNone},
    {.name = "bzip2", .compression = Compression::BZ2},
    {.name = "zstandard", .compression = Compression::ZSTD}};

constexpr char kWriterZoneKey[] = "writer.time.zone";
constexpr char kWriterProlepticKey[] = "writer.proleptic";

Result<const TextCodec*> FindCodec(std::string_view name) {
  const TextCodec* codec = std::ranges::find(kCodecs, name, &TextCodec::name);
  if (codec != std::end(kCodecs)) return codec;
  return Error("Avro's codec '{}' is not supported; use snappy, deflate, bzip2 or zstandard",
               Excerpt(name));
}

Status Damaged() { return Error("the Avro file is damaged or cut short"); }

Status TooLarge() {
  return Error("a block of the Avro file is larger than the limit of {}",
               FormatBytes(kMaxRecordBytes));
}

// What follows a block of Snappy.
std::string Checksum(std::string_view bytes) {
  std::string sum;
  AppendBigEndian<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()),
                            &sum);
  return sum;
}

Result<std::string> CompressAvroBlock(const TextCodec& codec, const std::string& bytes) {
  if (codec.compression == Compression::UNCOMPRESSED) return bytes;
  if (codec.compression != Compression::SNAPPY) return CompressPiece(codec, bytes);
  ARROW_ASSIGN_OR_RAISE(const auto snappy, arrow::util::Codec::Create(Compression::SNAPPY));
  ARROW_ASSIGN_OR_RAISE(const std::string compressed, CompressBlock(*snappy, bytes));
  return compressed + Checksum(bytes);
}

Result<std::string> DecompressSnappy(std::string_view block) {
  std::string_view header = block;
  const std::optional<uint64_t> size = TakeVarint(&header);
  if (!size || header.size() < 4) return Damaged();
  if (*size > kMaxRecordBytes) return TooLarge();
  std::string bytes(*size, '\0');
  ARROW_ASSIGN_OR_RAISE(const auto snappy, arrow::util::Codec::Create(Compression::SNAPPY));
  const auto done =
      snappy->Decompress(std::ssize(block) - 4, reinterpret_cast<const uint8_t*>(block.data()),
                         std::ssize(bytes), reinterpret_cast<uint8_t*>(bytes.data()));
  if (!done.ok() || !block.ends_with(Checksum(bytes))) return Damaged();
  return bytes;
}

Result<std::string> DecompressAvroBlock(const TextCodec& codec, std::string block) {
  if (codec.compression == Compression::UNCOMPRESSED) return block;
  if (codec.compression == Compression::SNAPPY) return DecompressSnappy(block);
  // Python's writers leave part of zlib's checksum after a deflated block, so read one stream only.
  ARROW_ASSIGN_OR_RAISE(const auto algorithm, MakeCodec(codec));
  ARROW_ASSIGN_OR_RAISE(const auto stream, algorithm->MakeDecompressor());
  std::string bytes;
  for (std::string_view rest = block; !stream->IsFinished();) {
    uint8_t chunk[1 << 15];
    ARROW_ASSIGN_OR_RAISE(
        const auto step,
        stream->Decompress(std::ssize(rest), reinterpret_cast<const uint8_t*>(rest.data()),
                           sizeof chunk, chunk));
    if (step.bytes_read + step.bytes_written == 0 && !stream->IsFinished()) return Damaged();
    rest.remove_prefix(step.bytes_read);
    bytes.append(chunk, chunk + step.bytes_written);
    if (std::ssize(bytes) > kMaxRecordBytes) return TooLarge();
  }
  return bytes;
}

/// Each message is a block.
class BlockDecoder final : public RowDecoder {
 public:
  BlockDecoder(std::shared_ptr<const AvroSchema> schema, const Fields& columns,
               std::shared_ptr<const AvroSchema> table_schema,
               std::optional<StoredCalendar> calendar)
      : RowDecoder(columns, BadFields(false, "")),
        reader_(std::move(schema), &rows(), std::move(table_schema), std::move(calendar)) {}

  Result<int> AppendBlock(std::string_view block, int64_t count) {
    count_ = count;
    return Append(block);
  }

 private:
  Status Decode(std::string_view block) override {
    ARROW_ASSIGN_OR_RAISE(const std::string_view rest, reader_.Read(block, count_));
    return rest.empty() ? Status::OK() : Damaged();
  }

  AvroReader reader_;
  int64_t count_ = 0;
};

class AvroBlockReader {
 public:
  explicit AvroBlockReader(std::shared_ptr<arrow::io::RandomAccessFile> file)
      : file_(std::move(file)) {}

  /// Gives the schema, or null if the file is empty.
  Result<std::shared_ptr<const AvroSchema>> Open(int64_t position) {
    ARROW_ASSIGN_OR_RAISE(file_bytes_, file_->GetSize());
    if (file_bytes_ == 0) return nullptr;
    ARROW_RETURN_NOT_OK(Seek(0));
    ARROW_ASSIGN_OR_RAISE(auto header, ReadHeader());
    ARROW_ASSIGN_OR_RAISE(marker_, Read(kMarkerBytes));
    ARROW_ASSIGN_OR_RAISE(codec_, FindCodec(header.emplace("avro.codec", "null").first->second));
    ARROW_ASSIGN_OR_RAISE(auto schema, AvroSchema::Parse({header["avro.schema"]}));
    writer_zone_ = header[kWriterZoneKey];
    writer_proleptic_ = header[kWriterProlepticKey];
    if (position > 0) ARROW_RETURN_NOT_OK(Seek(std::min(position, file_bytes_)));
    return schema;
  }

  Result<AvroBlock> Next() {
    ARROW_ASSIGN_OR_RAISE(const int64_t count, ReadNumber());
    ARROW_ASSIGN_OR_RAISE(std::string block, ReadSized());
    ARROW_ASSIGN_OR_RAISE(const std::string marker, Read(kMarkerBytes));
    if (count < 0 || marker != marker_) return Damaged();
    ARROW_ASSIGN_OR_RAISE(block, DecompressAvroBlock(*codec_, std::move(block)));
    return AvroBlock{.count = count, .bytes = std::move(block)};
  }

  /// Hive names its zone since 3.1.2, which also began to count days by the proleptic calendar.
  StoredCalendar HiveCalendar(const TimeZone& default_zone) const {
    return {.zone = writer_zone_.empty() ? default_zone
                                         : TimeZone::Find(writer_zone_).ValueOr(default_zone),
            .is_hybrid =
                writer_proleptic_.empty() ? writer_zone_.empty() : writer_proleptic_ != "true"};
  }

  int64_t position() const { return position_; }
  int64_t remaining_bytes() const { return file_bytes_ - position_; }

 private:
  Status Seek(int64_t position) {
    position_ = position;
    ARROW_ASSIGN_OR_RAISE(
        auto rest, arrow::io::RandomAccessFile::GetStream(file_, position, remaining_bytes()));
    return arrow::io::BufferedInputStream::Create(kReadAheadBytes, arrow::default_memory_pool(),
                                                  std::move(rest))
        .Value(&stream_);
  }

  Result<std::string> Read(int64_t size) {
    if (size < 0 || size > remaining_bytes()) return Damaged();
    if (size > kMaxRecordBytes) return TooLarge();
    std::string bytes(size, '\0');
    ARROW_ASSIGN_OR_RAISE(const int64_t count, stream_->Read(size, bytes.data()));
    if (count != size) return Damaged();
    position_ += size;
    return bytes;
  }

  Result<int64_t> ReadNumber() {
    for (std::string bytes; bytes.size() < kMaxVarintBytes;) {
      ARROW_ASSIGN_OR_RAISE(const std::string byte, Read(1));
      std::string_view so_far = bytes.append(byte);
      if (const std::optional<int64_t> value = TakeZigzag(&so_far)) return *value;
    }
    return Damaged();
  }

  Result<std::string> ReadSized() {
    ARROW_ASSIGN_OR_RAISE(const int64_t size, ReadNumber());
    return Read(size);
  }

  Result<std::map<std::string, std::string>> ReadHeader() {
    ARROW_ASSIGN_OR_RAISE(const std::string magic, Read(std::min(std::ssize(kMagic), file_bytes_)));
    if (magic != kMagic) return Error("this is not an Avro file: it does not start with 'Obj'");
    std::map<std::string, std::string> header;
    while (true) {
      ARROW_ASSIGN_OR_RAISE(int64_t count, ReadNumber());
      if (count == 0) return header;
      if (count < 0) ARROW_RETURN_NOT_OK(ReadNumber());
      for (; count != 0; count += count < 0 ? 1 : -1) {
        if (position_ > kMaxRecordBytes) return TooLarge();
        ARROW_ASSIGN_OR_RAISE(const std::string key, ReadSized());
        ARROW_ASSIGN_OR_RAISE(header[key], ReadSized());
      }
    }
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  int64_t file_bytes_ = 0;
  std::shared_ptr<arrow::io::BufferedInputStream> stream_;
  int64_t position_ = 0;
  std::string marker_;
  const TextCodec* codec_ = nullptr;
  std::string writer_zone_;
  std::string writer_proleptic_;
};

class AvroFileReader final : public FileReader {
 public:
  AvroFileReader(std::shared_ptr<arrow::io::RandomAccessFile> file, int64_t batch_rows)
      : blocks_(std::move(file)), batch_rows_(batch_rows) {}

  Status Open(int64_t position, const Fields& columns, const std::optional<HiveAvroTable>& hive) {
    ARROW_ASSIGN_OR_RAISE(auto schema, blocks_.Open(position));
    if (!schema) return Status::OK();
    decoder_.emplace(std::move(schema), columns, hive ? hive->schema : nullptr,
                     hive ? std::optional(blocks_.HiveCalendar(hive->zone)) : std::nullopt);
    return Status::OK();
  }

  Result<DecodedBatch> Next() override {
    if (remaining_bytes() == 0) return DecodedBatch{};
    for (int64_t rows = 0; rows < batch_rows_ && !decoder_->full() && remaining_bytes() > 0;) {
      const int64_t start = position();
      const Result<int> count = ReadBlock();
      if (!count.ok()) return WithContext(count.status(), fmt::format("after byte {}", start));
      rows += *count;
    }
    return decoder_->Finish();
  }

  int64_t position() const override { return blocks_.position(); }
  int64_t remaining_bytes() const override { return blocks_.remaining_bytes(); }

 private:
  Result<int> ReadBlock() {
    ARROW_ASSIGN_OR_RAISE(const AvroBlock block, blocks_.Next());
    return decoder_->AppendBlock(block.bytes, block.count);
  }

  AvroBlockReader blocks_;
  int64_t batch_rows_;
  std::optional<BlockDecoder> decoder_;
};

std::string NewSyncMarker() {
  std::random_device random;
  std::string marker;
  while (std::ssize(marker) < kMarkerBytes) AppendBigEndian<uint32_t>(random(), &marker);
  return marker;
}

std::string FormatAvroHeader(std::string_view schema, std::string_view codec,
                             const TimeZone* hive_zone = nullptr) {
  std::vector<std::string_view> entries = {"avro.schema", schema, "avro.codec", codec};
  if (hive_zone != nullptr) {
    entries.insert(entries.end(), {kWriterZoneKey, hive_zone->id(), kWriterProlepticKey, "false",
                                   "writer.zone.conversion.legacy", "true"});
  }
  std::string header(kMagic);
  AppendZigzag(std::ssize(entries) / 2, &header);
  for (const std::string_view text : entries) AppendAvroBytes(text, &header);
  AppendZigzag(0, &header);
  return header;
}

class AvroFileWriter final : public FileWriter {
 public:
  AvroFileWriter(std::shared_ptr<arrow::io::OutputStream> file, std::unique_ptr<RowEncoder> encoder,
                 const TextCodec* codec)
      : file_(std::move(file)), encoder_(std::move(encoder)), codec_(codec) {}

  Status WriteHeader(std::string_view schema, const TimeZone* hive_zone) {
    return WriteMarked(FormatAvroHeader(schema, codec_->name, hive_zone));
  }

  Status Write(const arrow::RecordBatch& batch) override {
    const arrow::ArrayVector& columns = batch.columns();
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      ARROW_RETURN_NOT_OK(encoder_->AppendRow(columns, row, &block_));
      ++block_rows_;
      if (block_.size() >= kBlockBytes) ARROW_RETURN_NOT_OK(Spill());
    }
    return Status::OK();
  }

  int64_t file_bytes() const override { return written_bytes_ + std::ssize(block_); }
  int64_t buffered_bytes() const override { return std::ssize(block_); }

  Status Spill() override {
    if (block_rows_ == 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::string compressed, CompressAvroBlock(*codec_, block_));
    std::string().swap(block_);
    std::string bytes;
    AppendZigzag(std::exchange(block_rows_, 0), &bytes);
    AppendAvroBytes(compressed, &bytes);
    return WriteMarked(std::move(bytes));
  }

  Status Close() override {
    ARROW_RETURN_NOT_OK(Spill());
    return file_->Close();
  }

 private:
  Status WriteMarked(std::string bytes) {
    written_bytes_ += std::ssize(bytes.append(marker_));
    return file_->Write(bytes);
  }

  std::shared_ptr<arrow::io::OutputStream> file_;
  std::unique_ptr<RowEncoder> encoder_;
  const TextCodec* codec_;
  std::string marker_ = NewSyncMarker();
  std::string block_;
  int64_t block_rows_ = 0;
  int64_t written_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<FileReader>> OpenAvroFileReader(
    std::shared_ptr<arrow::io::RandomAccessFile> file, const FileRange& range,
    const Fields& columns, const std::optional<HiveAvroTable>& hive) {
  auto reader = std::make_unique<AvroFileReader>(std::move(file), range.batch_rows);
  ARROW_RETURN_NOT_OK(reader->Open(range.position, columns, hive));
  return reader;
}

Result<std::unique_ptr<FileWriter>> OpenAvroFileWriter(
    std::shared_ptr<arrow::io::OutputStream> file, const std::string& schema,
    std::unique_ptr<RowEncoder> encoder, const std::string& codec, const TimeZone* hive_zone) {
  ARROW_ASSIGN_OR_RAISE(const TextCodec* found, FindCodec(codec));
  auto writer = std::make_unique<AvroFileWriter>(std::move(file), std::move(encoder), found);
  ARROW_RETURN_NOT_OK(writer->WriteHeader(schema, hive_zone));
  return writer;
}

Result<FirstAvroBlock> ReadFirstAvroBlock(std::string_view file) {
  AvroBlockReader blocks(
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(file)));
  ARROW_ASSIGN_OR_RAISE(auto schema, blocks.Open(0));
  if (!schema) return Damaged();
  ARROW_ASSIGN_OR_RAISE(AvroBlock block, blocks.Next());
  return FirstAvroBlock{.schema = std::move(schema), .block = std::move(block)};
}

std::string FormatAvroFile(std::string_view schema, const AvroBlock& block) {
  const std::string marker = NewSyncMarker();
  std::string file = FormatAvroHeader(schema, "null") + marker;
  AppendZigzag(block.count, &file);
  AppendAvroBytes(block.bytes, &file);
  return file + marker;
}

}  // namespace inlet
