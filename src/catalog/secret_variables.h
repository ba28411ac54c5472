#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/options.h"

namespace inlet {

/// SecretVariables keeps, for one session, the values of the secrets in tables' options. A table's
/// definition holds a secret as the `${NAME}` that its statement wrote, so that no catalog stores
/// the value. Tables go by their full names.
class SecretVariables {
 public:
  using Values = std::map<std::string, std::string>;

  /// Sets the variables of the statements that follow. Those of other names stay.
  void Give(const Values& values);
  /// Binds the table to the current values of the variables that its options refer to. A program
  /// may so give each CREATE TABLE another password under one name.
  void Bind(const std::string& table, const Properties& options);

  /// Replaces the references in a table's options. A secret that has no value is an error.
  Result<Properties> Fill(const std::string& table, const Properties& options) const;
  /// Returns the values that Fill would use.
  Values UsedBy(const std::string& table, const Properties& options) const;
  /// Returns the values that a text, such as a query with hints, refers to.
  Values UsedBy(std::string_view text) const;

 private:
  Values latest_;
  std::map<std::string, Values> by_table_;
};

/// Returns those of the values that the text refers to.
SecretVariables::Values VariablesUsedBy(std::string_view text, SecretVariables::Values values);

}  // namespace inlet
