// Debezium uses Kafka Connect's logical types, which write times as numbers and decimals as bytes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "formats/text/field_text.h"

namespace inlet {

struct ConnectType {
  /// The type is DECIMAL, DATE, TIME or TIMESTAMP.
  TypeId id;
  /// The unit of a TIME or TIMESTAMP.
  int64_t ticks_per_second = 1;
  /// The scale of a DECIMAL.
  int scale = 0;

  /// Returns the usual text of a value, from its number or its base64; nothing if it is neither.
  std::optional<std::string> Spell(std::string_view value, TimestampStandard standard) const;
};

/// ConnectTypes maps a column to its logical type, if it has one and is declared as that kind.
using ConnectTypes = std::map<std::string, ConnectType>;

/// Reads the `schema` member of a message. Without one only a DATE's unit is certain.
ConnectTypes FindConnectTypes(std::string_view schema, const Fields& columns);

/// Returns advice on how to read a value that came without its schema, or "".
std::string AdviseOnConnectValue(std::string_view text, const Type& type);

}  // namespace inlet
