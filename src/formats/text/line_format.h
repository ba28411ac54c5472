#pragma once

#include <memory>
#include <string>

#include "formats/format.h"
#include "formats/rows/row_encoder.h"
#include "formats/text/compression.h"
#include "formats/text/line_reader.h"

namespace inlet {

/// A LineFormat is a format for messages whose files hold one message on each line.
class LineFormat : public Format {
 public:
  std::string name() const final { return name_; }
  Result<std::unique_ptr<MessageEncoder>> MakeEncoder(const Fields& declared) const final;

  std::string file_extension() const final;
  bool is_splittable(std::string_view uri) const final;
  Result<std::unique_ptr<FileReader>> OpenReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                 const FileRange& range, const Fields& declared,
                                                 const Fields& columns) const final;
  Result<std::unique_ptr<FileWriter>> OpenWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                 const Fields& declared) const final;

 protected:
  /// `codec` compresses the files written, unless it is null.
  LineFormat(std::string name, std::string extension, const TextCodec* codec, LineRules rules = {})
      : name_(std::move(name)),
        extension_(std::move(extension)),
        codec_(codec),
        rules_(std::move(rules)) {}

  virtual Result<std::unique_ptr<MessageDecoder>> MakeLineDecoder(const Fields& declared,
                                                                  const Fields& columns) const {
    return MakeDecoder(declared, columns);
  }
  virtual Result<std::unique_ptr<RowEncoder>> MakeRowEncoder(const Fields& declared) const = 0;

 private:
  std::string name_;
  std::string extension_;
  const TextCodec* codec_;
  LineRules rules_;
};

}  // namespace inlet
