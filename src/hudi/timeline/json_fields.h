// These read records that other writers made, whose fields may be missing, null or of any kind.
#pragma once

#include <cstdint>
#include <string>

#include "base/json.h"

namespace inlet::hudi {

/// Returns null if there is no such field. Iterating over null gives nothing.
inline const Json& FieldOf(const Json& record, const char* name) {
  static const Json kMissing;
  const auto field = record.find(name);
  return field == record.end() ? kMissing : *field;
}

inline std::string TextField(const Json& record, const char* name) {
  const Json& field = FieldOf(record, name);
  return field.is_string() ? field.get<std::string>() : std::string();
}

inline int64_t NumberField(const Json& record, const char* name) {
  const Json& field = FieldOf(record, name);
  return field.is_number_integer() ? field.get<int64_t>() : 0;
}

}  // namespace inlet::hudi
