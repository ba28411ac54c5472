#pragma once

#include <arrow/type_fwd.h>

#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"

namespace inlet {

/// A TypeId is one of Flink's types. Each comment gives the Arrow form in which its values travel.
enum class TypeId {
  kNull,               // null
  kBoolean,            // boolean
  kTinyInt,            // int8
  kSmallInt,           // int16
  kInt,                // int32
  kBigInt,             // int64
  kFloat,              // float32
  kDouble,             // float64
  kDecimal,            // decimal128
  kChar,               // utf8, always valid
  kVarChar,            // utf8, always valid
  kBinary,             // binary
  kVarBinary,          // binary
  kDate,               // date32
  kTime,               // time32[ms]
  kTimestamp,          // timestamp[us] up to precision 6; above, timestamp[ns] (1677 to 2262)
  kTimestampLtz,       // the same with the zone "UTC"
  kIntervalYearMonth,  // int32, in months
  kIntervalDayTime,    // duration[ms]
  kArray,              // list; the child is "element"
  kMap,                // map; the children are "key" and "value"
  kMultiset,           // map of element to int32
  kRow,                // struct
};

struct Field;

/// A Type is a logical type. It is a small value: copy it freely.
struct Type {
  static constexpr int kMaxLength = std::numeric_limits<int>::max();

  TypeId id = TypeId::kNull;
  bool nullable = true;
  /// The precision is the digits of a decimal or of a second's fraction, or the length of a string.
  int precision = 0;
  int scale = 0;
  /// ARRAY and MULTISET have one field, MAP has two, and ROW any number.
  std::vector<Field> fields;

  /// Returns a type without parameters, or with Flink's default ones; VARCHAR gives STRING.
  static Type Of(TypeId id);
  static Type String();
  static Type Bytes();
  static Type Decimal(int precision, int scale);
  static Type Timestamp(int precision);
  static Type TimestampLtz(int precision);
  static Type Array(Type element);
  static Type Map(Type key, Type value);
  static Type Row(std::vector<Field> fields);

  Type WithNullable(bool value) const;

  bool is_integer() const { return id >= TypeId::kTinyInt && id <= TypeId::kBigInt; }
  bool is_numeric() const { return id >= TypeId::kTinyInt && id <= TypeId::kDecimal; }
  bool is_string() const { return id == TypeId::kChar || id == TypeId::kVarChar; }
  bool is_binary() const { return id == TypeId::kBinary || id == TypeId::kVarBinary; }
  bool is_timestamp() const { return id == TypeId::kTimestamp || id == TypeId::kTimestampLtz; }
  bool is_nested() const { return id >= TypeId::kArray; }

  /// Returns the type as DESCRIBE prints it: `STRING`, `TIMESTAMP_LTZ(3) NOT NULL`.
  std::string ToString() const;
  /// Returns the type as Flink stores it in a catalog: `VARCHAR(2147483647)`.
  std::string ToSerializedString() const;

  bool operator==(const Type& other) const;
};

struct Field {
  std::string name;
  Type type;

  bool operator==(const Field& other) const = default;
};

using Fields = std::vector<Field>;

/// Every Arrow field is nullable, except a map's key: NOT NULL is enforced before a sink.
std::shared_ptr<arrow::DataType> ToArrow(const Type& type);
std::shared_ptr<arrow::Schema> ToArrow(const Fields& fields);

}  // namespace inlet
