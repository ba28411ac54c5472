#include "formats/text/compression.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <arrow/util/endian.h>

#include <algorithm>

#include "base/big_endian.h"
#include "base/text.h"
#include "formats/format.h"

namespace inlet {
namespace {

using arrow::Compression;
using arrow::util::Codec;
using enum TextCodec::Framing;

constexpr TextCodec kCodecs[] = {
    {"gzip", ".gz", "GzipCodec", Compression::GZIP},
    {"gzip", ".gzip", "GzipCodec", Compression::GZIP},
    {"bzip2", ".bz2", "BZip2Codec", Compression::BZ2},
    {"deflate", ".deflate", "DefaultCodec", Compression::GZIP, kZlib},
    {"deflate", ".deflate", "DeflateCodec", Compression::GZIP, kZlib},
    {"zstd", ".zst", "ZStandardCodec", Compression::ZSTD},
    {"snappy", ".snappy", "SnappyCodec", Compression::SNAPPY, kHadoopBlocks},
    {"lz4", ".lz4", "Lz4Codec", Compression::LZ4, kHadoopBlocks},
    {"xz", ".xz", "XZCodec", Compression::UNCOMPRESSED, kUnsupported},
    {"lzo", ".lzo", "LzopCodec", Compression::UNCOMPRESSED, kUnsupported},
    {"zip", ".zip", "ZipCodec", Compression::UNCOMPRESSED, kUnsupported},
};

// Hadoop's readers have buffers of 256 KB.
constexpr size_t kHadoopBlockBytes = 128 << 10;

const Option<bool> kHiveCompresses({.name = "hive.exec.compress.output", .default_value = "false"});
const Option<std::string> kHadoopCodec({.name = "mapreduce.output.fileoutputformat.compress.codec",
                                        .old_names = {"mapred.output.compression.codec"},
                                        .default_value = "DefaultCodec"});

const uint8_t* AsBytes(const char* text) { return reinterpret_cast<const uint8_t*>(text); }
uint8_t* AsBytes(char* text) { return reinterpret_cast<uint8_t*>(text); }

/// Hadoop's framing: blocks, each its length and then compressed chunks, each after its length.
class HadoopBlockStream : public arrow::io::InputStream {
 public:
  HadoopBlockStream(std::unique_ptr<Codec> codec, std::shared_ptr<arrow::io::InputStream> file)
      : codec_(std::move(codec)), file_(std::move(file)) {}

  Status Close() override { return file_->Close(); }
  bool closed() const override { return file_->closed(); }
  Result<int64_t> Tell() const override { return position_; }

  Result<int64_t> Read(int64_t size, void* out) override {
    while (unread_.empty()) {
      ARROW_ASSIGN_OR_RAISE(const int64_t block_bytes, ReadLength());
      if (block_bytes < 0) return 0;
      ARROW_RETURN_NOT_OK(ReadBlock(block_bytes));
    }
    const auto count = static_cast<int64_t>(unread_.copy(static_cast<char*>(out), size));
    unread_.remove_prefix(count);
    position_ += count;
    return count;
  }

  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    std::string bytes(size, '\0');
    ARROW_ASSIGN_OR_RAISE(size, Read(size, bytes.data()));
    bytes.resize(size);
    return arrow::Buffer::FromString(std::move(bytes));
  }

 private:
  static Status Damaged() { return Error("the file is cut short, or not in Hadoop's block form"); }

  // Negative at the end of the file.
  Result<int64_t> ReadLength() {
    uint32_t length = 0;
    ARROW_ASSIGN_OR_RAISE(const int64_t count, file_->Read(sizeof length, &length));
    if (count == 0) return -1;
    length = arrow::bit_util::FromBigEndian(length);
    if (count != sizeof length || length > kMaxRecordBytes) return Damaged();
    return length;
  }

  Status ReadBlock(int64_t size) {
    block_.resize(size);
    for (int64_t done = 0; done < size;) {
      ARROW_ASSIGN_OR_RAISE(const int64_t chunk_bytes, ReadLength());
      if (chunk_bytes <= 0) return Damaged();
      ARROW_ASSIGN_OR_RAISE(const auto chunk, file_->Read(chunk_bytes));
      ARROW_ASSIGN_OR_RAISE(
          const int64_t count,
          codec_->Decompress(chunk->size(), chunk->data(), size - done, AsBytes(&block_[done])));
      done += count;
    }
    unread_ = block_;
    return Status::OK();
  }

  std::unique_ptr<Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> file_;
  std::string block_;
  std::string_view unread_;
  int64_t position_ = 0;
};

}  // namespace

Result<std::unique_ptr<Codec>> MakeCodec(const TextCodec& codec) {
  if (codec.framing == kUnsupported) {
    return Error("{} compression is not supported; use gzip, bzip2, zstd or snappy", codec.name);
  }
  if (codec.compression != Compression::GZIP) return Codec::Create(codec.compression);
  arrow::util::GZipCodecOptions options;
  options.compression_level = 6;
  if (codec.framing == kZlib) options.gzip_format = arrow::util::GZipFormat::ZLIB;
  if (codec.framing == kNone) options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  return Codec::Create(codec.compression, options);
}

Result<std::string> CompressBlock(Codec& codec, std::string_view bytes) {
  std::string out(codec.MaxCompressedLen(std::ssize(bytes), AsBytes(bytes.data())), '\0');
  ARROW_ASSIGN_OR_RAISE(const int64_t size, codec.Compress(std::ssize(bytes), AsBytes(bytes.data()),
                                                           std::ssize(out), AsBytes(out.data())));
  out.resize(size);
  return out;
}

const Option<std::string>& TextCompressionOption() {
  static const Option<std::string> option(
      {.name = "inlet.compression",
       .choices = {"none", "gzip", "bzip2", "deflate", "zstd", "snappy", "lz4"},
       .help = "How text files are compressed. Readers go by each file's extension."});
  return option;
}

const TextCodec* CodecOfFile(std::string_view uri) {
  const std::string name = ToLower(uri);
  const auto* codec = std::ranges::find_if(
      kCodecs, [&](const TextCodec& entry) { return name.ends_with(entry.extension); });
  return codec == std::end(kCodecs) ? nullptr : codec;
}

Result<const TextCodec*> CodecOfTable(const Properties& table_options) {
  ARROW_ASSIGN_OR_RAISE(const auto name, table_options.Find(TextCompressionOption()));
  if (name) {
    return *name == "none" ? nullptr : std::ranges::find(kCodecs, *name, &TextCodec::name);
  }
  ARROW_ASSIGN_OR_RAISE(const bool compresses, table_options.Get(kHiveCompresses));
  if (!compresses) return nullptr;
  ARROW_ASSIGN_OR_RAISE(const std::string class_name, table_options.Get(kHadoopCodec));
  const auto* codec = std::ranges::find(kCodecs, class_name.substr(class_name.rfind('.') + 1),
                                        &TextCodec::hadoop_class);
  if (codec != std::end(kCodecs) && codec->framing != kUnsupported) return codec;
  return ErrorAt(table_options.SpanOf(kHadoopCodec),
                 "the codec '{}' is not supported; set '{}' = 'gzip'", Excerpt(class_name),
                 TextCompressionOption().name);
}

Result<std::shared_ptr<arrow::io::InputStream>> Decompress(
    const TextCodec& codec, std::shared_ptr<arrow::io::InputStream> file) {
  ARROW_ASSIGN_OR_RAISE(std::unique_ptr<Codec> algorithm, MakeCodec(codec));
  if (codec.framing == kHadoopBlocks) {
    return std::make_shared<HadoopBlockStream>(std::move(algorithm), std::move(file));
  }
  // The stream only borrows its codec.
  ARROW_ASSIGN_OR_RAISE(auto stream, arrow::io::CompressedInputStream::Make(algorithm.get(), file));
  auto owner = std::make_shared<std::pair<decltype(algorithm), decltype(stream)>>(
      std::move(algorithm), stream);
  return std::shared_ptr<arrow::io::InputStream>(owner, stream.get());
}

Result<std::string> CompressPiece(const TextCodec& codec, std::string_view bytes) {
  ARROW_ASSIGN_OR_RAISE(const std::unique_ptr<Codec> algorithm, MakeCodec(codec));
  if (codec.framing == kHadoopBlocks) {
    std::string out;
    for (size_t start = 0; start < bytes.size(); start += kHadoopBlockBytes) {
      const std::string_view block = bytes.substr(start, kHadoopBlockBytes);
      ARROW_ASSIGN_OR_RAISE(const std::string chunk, CompressBlock(*algorithm, block));
      AppendBigEndian<uint32_t>(block.size(), &out);
      AppendBigEndian<uint32_t>(chunk.size(), &out);
      out += chunk;
    }
    return out;
  }
  // Through a stream, since Arrow has bzip2 in no other form.
  ARROW_ASSIGN_OR_RAISE(const auto out, arrow::io::BufferOutputStream::Create());
  ARROW_ASSIGN_OR_RAISE(const auto stream,
                        arrow::io::CompressedOutputStream::Make(algorithm.get(), out));
  ARROW_RETURN_NOT_OK(stream->Write(bytes));
  ARROW_RETURN_NOT_OK(stream->Close());
  ARROW_ASSIGN_OR_RAISE(const auto compressed, out->Finish());
  return compressed->ToString();
}

}  // namespace inlet
