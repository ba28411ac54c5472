// Integers wrap, as in Java.
#include <cmath>
#include <string>

#include "functions/decimal.h"
#include "functions/registry.h"

namespace inlet {
namespace {

using DecimalTypeRule = Type (*)(const Type&, const Type&);

Status DivisionByZero() { return Error("division by zero; use NULLIF(divisor, 0) to get NULL"); }

bool IsDecimalCall(const Call& call) {
  return CommonType({call.type(0), call.type(1)})->id == TypeId::kDecimal;
}

/// Each operand keeps its own scale.
Result<DecimalArithmetic> PrepareDecimals(Call& call, DecimalTypeRule rule) {
  for (const size_t i : {0, 1}) ARROW_RETURN_NOT_OK(call.Convert(i, AsDecimal(call.type(i))));
  call.Returning(rule(call.type(0), call.type(1)));
  return DecimalArithmetic(call.type(0), call.type(1), call.result);
}

Term BindPrimitive(Call& call, std::string arrow_function) {
  ARROW_ASSIGN_OR_RAISE(call.result, call.Unify());
  return call.Finish(ArrowKernel(std::move(arrow_function)));
}

Term BindSum(Call& call) {
  const int sign = call.name == "+" ? 1 : -1;
  if (!IsDecimalCall(call)) return BindPrimitive(call, sign > 0 ? "add" : "subtract");
  ARROW_ASSIGN_OR_RAISE(const auto decimals, PrepareDecimals(call, DecimalSumType));
  return call.Finish(Rowwise([=](Int128 a, Int128 b) { return decimals.Add(a, sign * b); }));
}

Term BindProduct(Call& call) {
  if (!IsDecimalCall(call)) return BindPrimitive(call, "multiply");
  ARROW_ASSIGN_OR_RAISE(const auto decimals, PrepareDecimals(call, DecimalProductType));
  return call.Finish(Rowwise([=](Int128 a, Int128 b) { return decimals.Multiply(a, b); }));
}

Term DivideDecimals(Call& call, bool remainder) {
  ARROW_ASSIGN_OR_RAISE(
      const auto decimals,
      PrepareDecimals(call, remainder ? DecimalRemainderType : DecimalQuotientType));
  return call.Finish(Rowwise([=](Int128 a, Int128 b) -> Result<std::optional<Int128>> {
    if (b == 0) return DivisionByZero();
    return remainder ? decimals.Remainder(a, b) : decimals.Divide(a, b);
  }));
}

Term DivideIntegers(Call& call, bool remainder) {
  for (const size_t i : {0, 1}) ARROW_RETURN_NOT_OK(call.Convert(i, Type::Of(TypeId::kBigInt)));
  return call.Returning(call.type(0)).PerRow([remainder](int64_t a, int64_t b) -> Result<int64_t> {
    if (b == 0) return DivisionByZero();
    // The one quotient that overflows would trap.
    if (b == -1) return remainder ? 0 : static_cast<int64_t>(-static_cast<uint64_t>(a));
    return remainder ? a % b : a / b;
  });
}

Term DivideDoubles(Call& call, bool remainder) {
  for (const size_t i : {0, 1}) ARROW_RETURN_NOT_OK(call.Convert(i, Type::Of(TypeId::kDouble)));
  return call.Returning(call.type(0)).PerRow([remainder](double a, double b) {
    return remainder ? std::fmod(a, b) : a / b;
  });
}

/// Works in the widest type of the kind, which gives the same results as the narrower ones.
Term BindDivision(Call& call) {
  const bool remainder = call.name != "/";
  Type type = *CommonType({call.type(0), call.type(1)});
  if (remainder && !type.is_integer() && !IsDecimalCall(call) && !call.context.hive_module) {
    return Error("{} takes integers and decimals; CAST a FLOAT or DOUBLE to DECIMAL", call.name);
  }
  if (remainder && call.type(1).is_integer() && call.type(0).scale == 0 &&
      (type.is_integer() || type.id == TypeId::kDecimal)) {
    type = call.type(1);
  } else if (IsDecimalCall(call)) {
    return DivideDecimals(call, remainder);
  }
  if (IsDecimalCall(call)) return call.Cast(DivideDecimals(call, remainder), type);
  return call.Cast(
      type.is_integer() ? DivideIntegers(call, remainder) : DivideDoubles(call, remainder), type);
}

Term BindNegate(Call& call) { return BindPrimitive(call, "negate"); }

}  // namespace

Family ArithmeticFunctions() {
  return {"Arithmetic",
          {
              {"+",
               "The sum. Integers wrap, and a DECIMAL that overflows is NULL.",
               "1 + 2.5 = 3.5",
               {{"(NUMERIC, NUMERIC) -> NUMERIC", BindSum}}},
              {"-", "The difference.", "5 - 7 = -2", {{"(NUMERIC, NUMERIC) -> NUMERIC", BindSum}}},
              {"*", "The product.", "6 * 7 = 42", {{"(NUMERIC, NUMERIC) -> NUMERIC", BindProduct}}},
              {"/",
               "The quotient; of integers, without its fraction. Only FLOAT and DOUBLE may be "
               "divided by zero.",
               "7 / 2 = 3",
               {{"(NUMERIC, NUMERIC) -> NUMERIC", BindDivision}}},
              {"%, MOD",
               "The remainder, with the sign of the dividend.",
               "MOD(-7, 3) = -1",
               {{"(NUMERIC, NUMERIC) -> NUMERIC", BindDivision}}},
              {"NEGATE",
               "The value with the other sign, written `-x`.",
               "-(1 + 1) = -2",
               {{"(NUMERIC) -> NUMERIC", BindNegate}, {"(INTERVAL) -> INTERVAL", BindNegate}}},
          }};
}

}  // namespace inlet
