#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/format.h"
#include "formats/rows/column_buffer.h"
#include "formats/text/field_text.h"

namespace inlet {

/// BadFields decides what a field that does not fit its column does to its record.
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
    Note([&] { return Describe(value, *column, advise()); });
    column->AppendNull();
    return Status::OK();
  }

  /// Counts a value that the format's rules lose or alter without an error. `describe` is called
  /// only for a message that will be shown.
  template <typename MakeText>
  void Note(const MakeText& describe) {
    if (count_++ == 0) example_ = describe();
  }

  /// Acts as Handle, for a text that ParseField refused and that Flink may still read with a loss.
  template <typename Advise>
  Status HandleText(std::string_view text, ColumnBuffer* column, const Advise& advise) {
    const std::string_view outcome = ParseLossyField(text, column);
    if (outcome.empty()) return Handle(text, column, advise);
    Note([&] { return Describe(text, *column, outcome); });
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

/// A RowDecoder does what all decoders share: it keeps the limits, and undoes a bad message.
class RowDecoder : public MessageDecoder {
 public:
  Result<int> Append(std::string_view message) final;
  bool full() const final;
  Result<DecodedBatch> Finish() final;

 protected:
  RowDecoder(const Fields& columns, BadFields bad_fields);

  /// Appends the message's rows. It may stop anywhere, in the middle of a row too.
  virtual Status Decode(std::string_view message) = 0;

  /// Returns the buffer of the rows, which is a ROW of the columns.
  ColumnBuffer& rows() { return rows_; }
  /// Returns the buffer of the column with that name, or null if it is not wanted.
  ColumnBuffer* FindColumn(std::string_view name);
  BadFields& bad_fields() { return bad_fields_; }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  ColumnBuffer rows_;
  BadFields bad_fields_;
  int64_t message_bytes_ = 0;
};

/// Returns the columns of a change stream of such rows.
Fields WithRowKind(Fields columns);

/// Returns the refusal of a change that takes rows away without naming them, such as a TRUNCATE.
Status UnnamedRowsChanged(std::string_view statement);

/// This ends the error for one of Debezium's changes that lacks its old row.
inline constexpr std::string_view kNoOldRowAdvice =
    "; PostgreSQL sends old rows only with REPLICA IDENTITY FULL";

/// Returns the refusal of a record of more than kMaxRecordBytes.
Status RecordTooLarge();

}  // namespace inlet
