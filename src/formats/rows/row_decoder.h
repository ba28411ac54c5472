#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/format.h"
#include "formats/rows/column_buffer.h"

namespace inlet {

/// Decides what a field that does not fit its column does to its record.
class BadFields {
 public:
  /// `ignore_option` is the option that turns such fields into NULL, if the format has one.
  BadFields(bool ignore, std::string ignore_option)
      : ignore_(ignore), ignore_option_(std::move(ignore_option)) {}

  /// Appends NULL and counts it, or returns the error. `advise` is called only for a message that
  /// will be shown, and gives the fix or "".
  template <typename Advise>
  Status Handle(std::string_view value, ColumnBuffer* column, const Advise& advise) {
    if (!ignore_) return Error("{}", Describe(value, *column, advise()));
    if (count_++ == 0) example_ = Describe(value, *column, advise());
    column->AppendNull();
    return Status::OK();
  }

 private:
  friend class RowDecoder;
  std::string Describe(std::string_view value, const ColumnBuffer& column,
                       std::string_view advice) const;

  bool ignore_;
  std::string ignore_option_;
  int64_t count_ = 0;
  std::string example_;
};

/// The part of a decoder that no format differs in: limits, and undoing a bad message.
class RowDecoder : public MessageDecoder {
 public:
  Result<int> Append(std::string_view message) final;
  bool full() const final;
  Result<DecodedBatch> Finish() final;

 protected:
  RowDecoder(const Fields& columns, BadFields bad_fields);

  /// Appends the message's rows. It may stop anywhere, in the middle of a row too.
  virtual Status Decode(std::string_view message) = 0;

  /// A ROW of the columns.
  ColumnBuffer& rows() { return rows_; }
  /// The buffer of the column with that name, or null if it is not wanted.
  ColumnBuffer* FindColumn(std::string_view name);
  BadFields& bad_fields() { return bad_fields_; }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  ColumnBuffer rows_;
  BadFields bad_fields_;
  int64_t message_bytes_ = 0;
};

/// The refusal of a record of more than kMaxRecordBytes.
Status RecordTooLarge();

}  // namespace inlet
