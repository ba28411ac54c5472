#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/avro/avro_schema.h"
#include "formats/rows/column_buffer.h"
#include "formats/rows/stored_values.h"

namespace inlet {

/// An AvroReader reads Avro's binary encoding into columns. The writer's fields match the table's
/// by name: others are skipped, and missing ones are NULL. A type that does not match is an error
/// once a value of it is met. It is not thread-safe.
class AvroReader {
 public:
  /// `rows` must outlive it. A field that the writer lacks gets its default in `reader`, if any.
  /// The file of a Hive table has a calendar, and its names match in any case.
  AvroReader(std::shared_ptr<const AvroSchema> writer, ColumnBuffer* rows,
             std::shared_ptr<const AvroSchema> reader = nullptr,
             std::optional<StoredCalendar> hive_calendar = std::nullopt);

  /// Appends `count` records and returns what follows them. After an error a row may be half done.
  Result<std::string_view> Read(std::string_view bytes, int64_t count);
  /// Appends the one record that the bytes hold. Fields after the last wanted one are not decoded.
  Status ReadWholeRecord(std::string_view bytes);

 private:
  /// A Shortcut is a common kind of field, which needs no recursion and no conversion.
  enum class Shortcut { kNone, kSkipNumber, kSkipSized, kBytes, kInt, kLong, kMillis, kDouble };

  /// A Step says where the values of one of the writer's types go.
  struct Step {
    const AvroType* type = nullptr;
    /// The column is null if the values are skipped.
    ColumnBuffer* column = nullptr;
    bool matches = false;
    /// The shortcut is for the type, or for its second branch if it is a union of null and one
    /// other.
    Shortcut shortcut = Shortcut::kNone;
    /// Each child of the type has a step. They are made at the first value, as types may be
    /// recursive.
    std::vector<Step*> children;
    /// Whether it is a number or a boolean that a union mixes with other types in a STRING.
    bool prints = false;
    /// These are the columns of a record that the writer lacks and that have a default.
    std::vector<ColumnBuffer*> defaulted = {};
  };
  struct Default {
    const AvroType* type;
    const Json* value;
  };

  Shortcut ChooseShortcut(const AvroType& field, const ColumnBuffer* column) const;
  /// Returns the name by which a record of a schema knows a column.
  const std::string& NameIn(const AvroType& record, const std::string& column) const;
  /// Reads a value by its shortcut. Returns false, with nothing read, if it needs ReadValue.
  bool TakeShortcut(const Step& step);
  Step* FindStep(const AvroType* type, ColumnBuffer* column);
  void FindChildren(Step* step);
  void FollowReaderSchema(const AvroType& type, ColumnBuffer* column);
  Status AppendDefault(ColumnBuffer* column, int depth);
  Status PrintValue(const Step& step);
  Status ReadValue(Step* step, int depth);
  Status ReadNested(Step* step, int depth);
  Status ReadCollection(const Step& step, int depth);
  Status ReadBytes(const Step& step);
  Result<int64_t> TakeNumber();
  Result<int64_t> TakeIndex(size_t count);
  Result<std::string_view> Take(int64_t size);
  Result<std::string_view> TakeSized();

  std::shared_ptr<const AvroSchema> writer_;
  std::shared_ptr<const AvroSchema> reader_;
  std::optional<StoredCalendar> hive_calendar_;
  std::map<ColumnBuffer*, Default> defaults_;
  std::map<ColumnBuffer*, std::vector<std::string>> aliases_;
  std::map<std::pair<const AvroType*, ColumnBuffer*>, Step> steps_;
  Step* root_;
  std::string_view rest_;
  /// Nulls and empty records take no bytes, so a few bytes could stand for any number of values.
  int64_t values_left_;
  /// ReadWholeRecord decodes this many of the root's fields.
  size_t fields_wanted_ = 0;
};

}  // namespace inlet
