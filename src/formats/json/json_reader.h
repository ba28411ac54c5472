#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "formats/json/connect_types.h"
#include "formats/json/json_options.h"
#include "formats/rows/row_decoder.h"

namespace inlet {

/// A document that nests deeper is rejected. Jackson has the same limit.
inline constexpr int kMaxJsonDepth = 1'000;

/// A JsonPart is a member of an object or an element of an array, as written. A key lacks its
/// quotes.
struct JsonPart {
  std::string_view key;
  std::string_view value;
};

/// A JsonReader reads JSON into columns. Every call checks the whole of its text, wanted or not. As
/// in Flink, whatever follows the first object or array is ignored, but another record there is
/// counted. It is not thread-safe.
class JsonReader {
 public:
  /// Fills those columns of `rows` that are among `declared`. The pointers must outlive it.
  static std::unique_ptr<JsonReader> Make(const JsonOptions& options, const Fields& declared,
                                          ColumnBuffer* rows, BadFields* bad_fields);
  virtual ~JsonReader() = default;

  /// Appends a row for an object, none for blank text, and, if asked, an array's objects.
  virtual Status ReadRows(std::string_view json) = 0;
  /// Sets the fields that an object has, in a row that the caller closes.
  virtual Status ReadFields(std::string_view json) = 0;
  /// Appends any value to a column that is not nested in a ROW.
  virtual Status ReadValue(std::string_view json, ColumnBuffer* column) = 0;
  /// Replaces `parts` with those of an object or array. They are valid as long as `json`, and
  /// until the next message is split.
  virtual Status Split(std::string_view json, std::vector<JsonPart>* parts) = 0;
  /// Reads the columns of later rows as Debezium spells them. `types` must outlive those reads.
  virtual void UseConnectTypes(const ConnectTypes& types) = 0;
};

}  // namespace inlet
