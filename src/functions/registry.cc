#include "functions/registry.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "base/text.h"
#include "functions/signature.h"

namespace inlet {
namespace {

const std::vector<Family>& Families() {
  static const std::vector<Family> families = {
      ComparisonFunctions(),     LogicFunctions(),  ConditionalFunctions(), ArithmeticFunctions(),
      MathFunctions(),           StringFunctions(), SearchFunctions(),      PatternFunctions(),
      EncodingFunctions(),       UrlFunctions(),    TimeTextFunctions(),    TimeFieldFunctions(),
      TimeArithmeticFunctions(), ArrayFunctions(),  MapAndRowFunctions(),   JsonQueryFunctions(),
      JsonBuildingFunctions(),   SystemFunctions(), HiveFunctions(),        HiveJsonFunctions()};
  return families;
}

std::vector<std::string> NamesOf(const Function& function) {
  std::vector<std::string> names = SplitText(function.names, ',');
  for (std::string& name : names) name = std::string(Trim(name));
  return names;
}

/// Several families may have overloads of one name, as for `+` on numbers and on times.
using OverloadsByName = std::map<std::string, std::vector<const Overload*>>;

OverloadsByName IndexOverloads() {
  OverloadsByName index;
  for (const Family& family : Families()) {
    for (const Function& function : family.functions) {
      for (const std::string& name : NamesOf(function)) {
        for (const Overload& overload : function.overloads) index[name].push_back(&overload);
      }
    }
  }
  return index;
}

Status UnknownFunction(const std::string& name, const OverloadsByName& index) {
  if (name == "CURRENT_WATERMARK") return Error("CURRENT_WATERMARK is not allowed here");
  std::vector<std::string> names;
  for (const auto& entry : index) names.push_back(entry.first);
  return Error("unknown function '{}'{}", Excerpt(name), DidYouMean(name, names));
}

Status WrongArguments(const Call& call, const std::vector<const Overload*>& overloads) {
  std::vector<std::string> types;
  for (const ExpressionPtr& argument : call.arguments) {
    const bool is_symbol = argument->kind() == Expression::Kind::kSymbol;
    types.push_back(is_symbol ? argument->name() : argument->type().WithNullable(true).ToString());
  }
  std::vector<std::string_view> forms;
  for (const Overload* overload : overloads) {
    forms.push_back(overload->signature.substr(0, overload->signature.find(" -> ")));
  }
  return Error("cannot apply {} to ({}); it takes {}", call.name, fmt::join(types, ", "),
               fmt::join(forms, " or "));
}

}  // namespace

Result<ExpressionPtr> MakeCall(std::string_view name, Expressions arguments,
                               const FunctionContext& context) {
  static const OverloadsByName index = IndexOverloads();
  Call call = {.name = ToUpper(name), .arguments = std::move(arguments), .context = context};
  const auto found = index.find(call.name);
  if (found == index.end()) return UnknownFunction(call.name, index);
  for (const bool loosely : {false, context.hive_module}) {
    for (const Overload* overload : found->second) {
      ARROW_ASSIGN_OR_RAISE(const bool fits, ApplySignature(overload->signature, loosely, &call));
      if (fits) return overload->bind(call);
    }
  }
  return WrongArguments(call, found->second);
}

std::vector<FunctionInfo> ListFunctions() {
  std::vector<FunctionInfo> list;
  for (const Family& family : Families()) {
    const auto first = std::ssize(list);
    for (const Function& function : family.functions) {
      FunctionInfo info = {.family = std::string(family.heading),
                           .summary = std::string(function.summary),
                           .example = std::string(function.example)};
      for (const Overload& overload : function.overloads)
        info.signatures.emplace_back(overload.signature);
      for (const std::string& name : NamesOf(function)) {
        info.name = name;
        list.push_back(info);
      }
    }
    std::ranges::sort(list.begin() + first, list.end(), {}, &FunctionInfo::name);
  }
  return list;
}

}  // namespace inlet
