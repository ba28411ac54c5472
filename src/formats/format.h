#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "types/batch.h"
#include "types/time_zone.h"
#include "types/type.h"

namespace inlet {

/// A message or a line that is larger than this is rejected unread.
inline constexpr int64_t kMaxRecordBytes = 64 << 20;
/// A batch ends once it has taken in about this much.
inline constexpr int64_t kFullBatchBytes = 16 << 20;

/// A MessageDecoder turns messages into columns. It is not thread-safe.
class MessageDecoder {
 public:
  virtual ~MessageDecoder() = default;
  /// Adds a message's rows and returns how many. After an error none is added, and the decoder
  /// can go on. Only an error that IsInvalid is the message's fault. A message that is null, and
  /// not just empty, has no data pointer.
  virtual Result<int> Append(std::string_view message) = 0;
  /// Returns whether the batch is as large in bytes as one should get: call Finish before more
  /// Appends.
  virtual bool full() const { return false; }
  /// Returns the rows since the last call. The caller fills in `rejected`.
  virtual Result<DecodedBatch> Finish() = 0;
};

/// A MessageEncoder turns rows into messages. It is not thread-safe.
class MessageEncoder {
 public:
  virtual ~MessageEncoder() = default;
  /// Returns a binary array with one message for each row.
  virtual Result<ArrayPtr> Encode(const arrow::RecordBatch& batch) = 0;
};

/// A FileRange is the part of a file to read: the records that start in [begin, end).
struct FileRange {
  std::string uri;
  int64_t begin = 0;
  int64_t end = std::numeric_limits<int64_t>::max();
  /// Reading resumes from this value of FileReader::position. It is 0 at the start.
  int64_t position = 0;
  int64_t batch_rows = 8192;
  /// Whether FileReader::Trace must give the record's bytes.
  bool keeps_records = false;
};

/// A FileReader reads a range of a file in batches. It is not thread-safe.
class FileReader {
 public:
  virtual ~FileReader() = default;
  /// Returns the next rows. At the end, `rows` is null.
  virtual Result<DecodedBatch> Next() = 0;
  /// Returns the position after the rows returned so far, in a unit of the format's own.
  virtual int64_t position() const = 0;
  /// Returns about how many bytes of the range are left.
  virtual int64_t remaining_bytes() const = 0;
  /// Returns the line that gave a row of the last batch, or nothing in a format without lines.
  virtual Result<std::optional<RejectedRecord>> Trace(int64_t /*row*/) { return std::nullopt; }
};

/// A FileWriter writes batches to one file. It is not thread-safe.
class FileWriter {
 public:
  virtual ~FileWriter() = default;
  virtual Status Write(const arrow::RecordBatch& batch) = 0;
  /// Returns about the size that the file would have if closed now.
  virtual int64_t file_bytes() const = 0;
  /// Returns about how much memory the writer holds, which Spill writes out.
  virtual int64_t buffered_bytes() const = 0;
  virtual Status Spill() = 0;
  /// Ends the file and closes its stream.
  virtual Status Close() = 0;
};

/// A Format makes readers and writers with one set of options. It is immutable. What a format
/// cannot do is refused by name.
///
/// `columns` are the ones wanted, in the order wanted, and may be none. `declared` are all that the
/// table stores in this format, which formats that go by position need.
class Format {
 public:
  virtual ~Format() = default;

  virtual std::string name() const = 0;
  /// Returns whether batches have a row kind, read or written.
  virtual bool is_changelog() const { return false; }
  /// Returns whether the user asked that bad records be skipped.
  virtual bool ignores_errors() const { return false; }
  /// Returns whether a ROW in a decoder's `columns` may lack some of its declared fields.
  virtual bool decodes_parts_of_rows() const { return false; }
  /// Returns what a METADATA column can take from a message. A decoder fills such a column when it
  /// is among `columns` as kMetadataPrefix plus its key.
  virtual Fields metadata() const { return {}; }
  static constexpr std::string_view kMetadataPrefix = "$metadata.";

  virtual Result<std::unique_ptr<MessageDecoder>> MakeDecoder(const Fields& declared,
                                                              const Fields& columns) const;
  virtual Result<std::unique_ptr<MessageEncoder>> MakeEncoder(const Fields& declared) const;

  /// Returns the extension with its dot, and the codec's where readers need it: `.json.gz`.
  virtual std::string file_extension() const;
  /// Returns whether ranges of this file can be read separately.
  virtual bool is_splittable(std::string_view uri) const;
  virtual Result<std::unique_ptr<FileReader>> OpenReader(
      std::shared_ptr<arrow::io::RandomAccessFile> file, const FileRange& range,
      const Fields& declared, const Fields& columns) const;
  virtual Result<std::unique_ptr<FileWriter>> OpenWriter(
      std::shared_ptr<arrow::io::OutputStream> file, const Fields& declared) const;
  /// Returns false if a FileWriter is sure to take every one of these rows. It must be quick.
  virtual bool MayRefuse(const arrow::RecordBatch& rows, const Fields& declared) const;
};

struct FormatContext {
  /// Parquet's and ORC's timestamps are shifted by this zone: the host's, as in Flink.
  TimeZone writer_zone = TimeZone::Host();
  /// Whether the files belong to a Hive table, whose readers expect Hive's conventions.
  bool hive_table = false;
};

/// Returns a table option, without prefix, that MakeFormat reads for the formats that write lines
/// of text.
const Option<std::string>& TextCompressionOption();

/// Makes the format `name` from a table's options, of which it reads and checks those that start
/// with `prefix` (`json.`, `value.json.`). Hive's delimited text is `hive-text`, and its options
/// are the SerDe's parameters.
Result<std::shared_ptr<const Format>> MakeFormat(std::string_view name, const Properties& options,
                                                 std::string_view prefix,
                                                 const FormatContext& context);

struct FormatInfo {
  std::string name;
  std::string summary;
  /// The options' names lack the prefix.
  OptionList options;
};
std::vector<FormatInfo> ListFormats();

}  // namespace inlet
