// These handle compressed text files, in the forms that Hadoop's codecs read and write.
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
  /// The extension includes the dot.
  std::string_view extension;
  /// The class name lacks its package.
  std::string_view hadoop_class;
  arrow::Compression::type compression;
  Framing framing = Framing::kOwn;
};

/// Returns the codec of the file's extension, or null for plain text.
const TextCodec* CodecOfFile(std::string_view uri);
/// Returns the codec that a table's options ask for, or null for none.
Result<const TextCodec*> CodecOfTable(const Properties& table_options);

Result<std::unique_ptr<arrow::util::Codec>> MakeCodec(const TextCodec& codec);

Result<std::shared_ptr<arrow::io::InputStream>> Decompress(
    const TextCodec& codec, std::shared_ptr<arrow::io::InputStream> file);

/// Compresses the bytes as a piece that is complete in itself. Readers take such pieces, one after
/// another, for one stream, so an open file needs no compressor of its own.
Result<std::string> CompressPiece(const TextCodec& codec, std::string_view bytes);
/// Compresses the bytes in one call, with no framing.
Result<std::string> CompressBlock(arrow::util::Codec& codec, std::string_view bytes);

}  // namespace inlet
