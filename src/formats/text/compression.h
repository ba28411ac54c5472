// Compressed text files, in the forms that Hadoop's codecs read and write.
#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/options.h"

namespace inlet {

struct TextCodec {
  enum class Framing { kOwn, kNone, kZlib, kHadoopBlocks, kUnsupported };

  std::string_view name;
  /// With the dot.
  std::string_view extension;
  /// Without its package.
  std::string_view hadoop_class;
  arrow::Compression::type compression;
  Framing framing = Framing::kOwn;
};

/// By the file's extension; null for plain text.
const TextCodec* CodecOfFile(std::string_view uri);
/// The codec that a table's options ask for; null for none.
Result<const TextCodec*> CodecOfTable(const Properties& table_options);

Result<std::unique_ptr<arrow::util::Codec>> MakeCodec(const TextCodec& codec);

Result<std::shared_ptr<arrow::io::InputStream>> Decompress(
    const TextCodec& codec, std::shared_ptr<arrow::io::InputStream> file);

/// The bytes as a piece that is complete in itself. Readers take such pieces, one after another,
/// for one stream, so an open file needs no compressor of its own.
Result<std::string> CompressPiece(const TextCodec& codec, std::string_view bytes);
/// In one call, with no framing.
Result<std::string> CompressBlock(arrow::util::Codec& codec, std::string_view bytes);

}  // namespace inlet
