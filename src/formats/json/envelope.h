// A CDC tool wraps each change of a row in an envelope: a JSON object that says what happened.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/definition.h"

namespace re2 {
class RE2;
}

namespace inlet {

/// An Envelope describes what one tool's messages look like.
struct Envelope {
  /// An Image is the old or the new row of a change.
  struct Image {
    RowKind kind;
    /// This member holds the row.
    std::string_view member;
    /// If a member is named here, its fields replace the row's.
    std::string_view overrides = {};
  };
  struct Operation {
    std::string_view name;
    /// A message that changes no row has no images.
    std::vector<Image> images;
    /// If not empty, the operation takes rows away without naming them, and this is its name in
    /// SQL.
    std::string_view statement = {};
  };
  struct Metadata {
    Field field;
    std::string_view member;
    /// If not empty, the value is this member of that one.
    std::string_view inner_member = {};
    /// A timestamp is a number of such ticks, or a clock time in UTC.
    int64_t ticks_per_second = 1'000;
  };
  /// Messages whose member does not match are skipped.
  struct Filter {
    std::string_view member;
    std::shared_ptr<const re2::RE2> pattern;
  };
  /// A Wrapping is the text around a row that is written.
  struct Wrapping {
    std::string_view before;
    std::string_view after;
  };

  std::string_view operation_member;
  std::vector<Operation> operations;
  /// A message with no operation and one of these sets of members is not about a row.
  std::vector<std::vector<std::string_view>> notices;
  /// This member holds a statement's SQL. The message is skipped only if that leaves the rows
  /// alone.
  std::string_view ddl_member;
  /// Whether values are in Kafka Connect's logical types.
  bool has_connect_types = false;
  /// Whether members hold arrays of rows.
  bool has_row_arrays = false;
  /// If not empty, the rest is inside this member.
  std::string_view payload_member;
  std::vector<Filter> filters;
  std::vector<Metadata> metadata;
  /// This option says whether messages have a `payload`, if the format has one.
  std::string payload_option;
  /// This ends the error for a message that lacks the old row.
  std::string no_row_advice;
  /// The wrappings are indexed by RowKind.
  std::array<Wrapping, 4> wrappings;
  /// If this is not empty, the format cannot be written, and this is the error.
  std::string write_refusal;
};

Result<std::shared_ptr<const Format>> MakeEnvelopeFormat(const FormatRequest& request,
                                                         Envelope envelope);

}  // namespace inlet
