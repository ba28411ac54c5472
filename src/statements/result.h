#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "types/batch.h"
#include "types/type.h"

namespace inlet {

/// A StatementResult is what a statement answers. DDL has no columns, and null rows.
struct StatementResult {
  Fields columns;
  BatchPtr rows;
};

/// A TextRow holds each value as CAST would read it, or nothing for NULL.
using TextRow = std::vector<std::optional<std::string>>;

Result<StatementResult> MakeResult(Fields columns, const std::vector<TextRow>& rows);
/// Returns a result in which every column is a STRING.
Result<StatementResult> TextResult(const std::vector<std::string>& names,
                                   const std::vector<std::vector<std::string>>& rows);

}  // namespace inlet
