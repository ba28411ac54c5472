#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "types/type.h"

namespace inlet {

/// A schema or a value that nests deeper is refused.
inline constexpr int kMaxAvroDepth = 200;

/// Returns whether a field or a type may be called so.
bool IsAvroName(std::string_view name);

/// An AvroType is a node of a schema. A record may refer to itself.
struct AvroType {
  enum class Kind {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kRecord,
    kEnum,
    kArray,
    kMap,
    kFixed,
    kUnion,
  };
  enum class Logical { kNone, kDecimal, kDate, kTime, kTimestamp };

  Kind kind = Kind::kNull;
  Logical logical = Logical::kNone;
  /// The description is for messages: `long`, `timestamp-millis`.
  std::string description;
  /// These are a record's fields, a union's branches, or the one type in an array or map.
  std::vector<const AvroType*> children;
  /// These name a record's fields or an enum's symbols.
  std::vector<std::string> names;
  /// These are the default values of a record's fields, by name.
  std::map<std::string, Json> defaults;
  /// These are the earlier names of a record's fields, by name.
  std::map<std::string, std::vector<std::string>> aliases;
  /// A fixed, boolean, float or double takes this many bytes.
  int64_t fixed_size = 0;
  /// Only a decimal has these.
  int precision = 0;
  int scale = 0;
  /// This is the unit of a time or timestamp. Flink takes a plain number for milliseconds.
  int64_t ticks_per_second = 1'000;

  /// Returns whether it is a time on the time line, and not a wall clock.
  bool is_instant() const { return description.starts_with("timestamp-"); }
  /// Returns whether its values and the SQL type's can become each other, as far as they fit. The
  /// children are not compared.
  bool Matches(const Type& type) const;
};

struct AvroMapping {
  /// Whether TIMESTAMP is Avro's instant, which leaves nothing for TIMESTAMP_LTZ.
  bool is_legacy = true;
  /// The advice tells the user how to get what the legacy mapping refuses.
  std::string advice;
  /// Whether the schema is the one that Hive derives, where every value may be NULL.
  bool is_hive = false;
};

/// An AvroSchema owns its types, and is immutable once parsed.
class AvroSchema {
 public:
  /// Parses the last text, which may use the names that the earlier ones define.
  static Result<std::shared_ptr<const AvroSchema>> Parse(const std::vector<std::string>& texts);
  /// Returns the schema that Flink or Hive gives a table.
  static Result<std::shared_ptr<const AvroSchema>> Derive(const Fields& fields,
                                                          const AvroMapping& mapping);

  const AvroType& root() const { return *root_; }
  const std::string& text() const { return text_; }

 private:
  Result<const AvroType*> ParseType(const Json& json, const std::string& space, int depth);
  Result<const AvroType*> FindType(const std::string& name, const std::string& space);
  Status ParseNamed(const Json& json, std::string space, int depth, AvroType* type);

  std::string text_;
  std::deque<AvroType> types_;
  std::map<std::string, const AvroType*> named_;
  const AvroType* root_ = nullptr;
};

}  // namespace inlet
