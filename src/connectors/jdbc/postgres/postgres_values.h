#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

namespace inlet::jdbc {

/// Returns the id of the type that PostgreSQL is told a value has. It is 0 for strings and arrays,
/// which then take the type of their column, such as JSONB, UUID or an enum.
unsigned PostgresTypeOf(const arrow::DataType& type);

/// Appends the text in which PostgreSQL takes a value that is not NULL.
void AppendPostgresText(const arrow::Array& values, int64_t row, std::string* out);

}  // namespace inlet::jdbc
