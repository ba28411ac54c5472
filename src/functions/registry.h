#pragma once

#include <string_view>
#include <vector>

#include "functions/call.h"

namespace inlet {

struct Overload {
  /// See signature.h.
  std::string_view signature;
  Binder bind;
};

/// A Function holds everything about one function or operator. Resolution, errors and the manual
/// come from this.
struct Function {
  /// The name is in upper case. Other names for it follow, each after a comma and a space.
  std::string_view names;
  std::string_view summary;
  /// The example is a condition that is true. A test runs it.
  std::string_view example;
  /// The first overload that matches is taken.
  std::vector<Overload> overloads;
};

/// A Family holds the functions of one file of builtin/, and the heading under which they are
/// listed.
struct Family {
  std::string_view heading;
  std::vector<Function> functions;
};

Family ComparisonFunctions();
Family LogicFunctions();
Family ConditionalFunctions();
Family ArithmeticFunctions();
Family MathFunctions();
Family StringFunctions();
Family SearchFunctions();
Family PatternFunctions();
Family EncodingFunctions();
Family UrlFunctions();
Family SystemFunctions();
Family TimeFieldFunctions();
Family TimeArithmeticFunctions();
Family TimeTextFunctions();
Family ArrayFunctions();
Family MapAndRowFunctions();
Family JsonQueryFunctions();
Family JsonBuildingFunctions();
Family HiveFunctions();
Family HiveJsonFunctions();

}  // namespace inlet
