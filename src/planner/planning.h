#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "planner/plan.h"
#include "planner/planner.h"
#include "planner/streaming/settings.h"

namespace inlet::planner {

/// A term is an expression or an error, so that calls nest without a check between them.
using Term = Result<ExpressionPtr>;

/// Planning holds what all passes over one statement share.
struct Planning {
  static Result<Planning> Make(PlanContext& context);

  Term Call(std::string_view name, const std::vector<Term>& arguments) const;
  Term Cast(const Term& input, const Type& type) const;
  /// Casts, but never cuts or pads. A value that has the type already is returned as it is.
  Term Widen(const Term& input, const Type& type) const;
  /// Returns the AND of the conditions, or TRUE if there is none.
  Term All(const Expressions& conditions) const;
  /// Returns one of `tables`, to be changed.
  ScannedTable& Find(const ScannedTable& table);

  PlanContext& context;
  FunctionContext functions;
  /// False when only the columns of a query are wanted: no connector's options are checked.
  bool opens_tables = true;
  /// At a parallelism of 1, no step needs a local phase or an exchange.
  int64_t parallelism = 1;
  StreamingSettings streaming;
  /// The result depends on each watermark, as with CURRENT_WATERMARK.
  bool reads_watermarks = false;
  Columns columns;
  /// Each table is here under its name and hints.
  std::map<std::string, std::shared_ptr<ScannedTable>> tables;
  /// The text of the views and computed columns that the INSERT being bound has read so far.
  std::string definitions;
  /// The optimised statement scans each table this often.
  std::map<const ScannedTable*, int> scan_counts;
  /// These tables' added columns would reach a sink.
  std::set<const ScannedTable*> evolving_tables;
  /// The result would be wrong without these tables' deletes, or with their updates as inserts.
  std::set<const ScannedTable*> needing_deletes;
  std::set<const ScannedTable*> needing_updates;
};

/// Returns the TTL of the state that a step keeps of an input.
Duration TtlOf(const Planning& planning, const Node& node, size_t input);

extern const Option<std::string> kNotNullEnforcer;
extern const Option<bool> kDuplicateChanges;
extern const Option<std::string> kLengthEnforcer;

}  // namespace inlet::planner
