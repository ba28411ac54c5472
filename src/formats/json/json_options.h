#pragma once

#include <string>

#include "formats/definition.h"
#include "formats/text/field_text.h"

namespace inlet {

/// JsonOptions holds the options of `json` and of the formats built on it.
struct JsonOptions {
  /// Returns the options that all of those formats have.
  static OptionList Shared();
  static OptionList All();
  static Result<JsonOptions> Read(const FormatRequest& request);

  /// These are the options' full names, for messages.
  std::string ignore_errors_name;
  std::string fail_on_missing_name;
  std::string standard_name;
  std::string array_as_rows_name;

  bool ignore_errors = false;
  bool fail_on_missing = false;
  bool array_as_rows = false;
  bool omit_nulls = false;
  /// Flink's older decoder builds a tree first, so that `1.50` read as a STRING is `1.5`, and it
  /// takes some values of the wrong shape.
  bool builds_tree = false;
  /// Hive's SerDe finds its lower-case columns under keys of any case.
  bool lowers_keys = false;
  FieldStyle style;
};

/// Refuses types that JSON cannot hold: maps whose keys are not strings.
Status CheckJsonTypes(const Fields& fields);

}  // namespace inlet
