#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "functions/expression.h"
#include "functions/kernel.h"
#include "functions/rowwise.h"

namespace inlet {

/// A Term is an expression, or why it could not be made.
using Term = Result<ExpressionPtr>;

/// A Call holds the arguments that matched a signature. A Binder turns it into an expression.
struct Call {
  std::string name;
  Expressions arguments;
  const FunctionContext& context;
  /// The result's type comes from the signature, if that names one. It is nullable if an argument
  /// is.
  Type result;
  bool deterministic = true;
  bool foldable = true;

  size_t size() const { return arguments.size(); }
  const Type& type(size_t index) const { return arguments[index]->type(); }
  const std::string& symbol(size_t index) const { return arguments[index]->name(); }
  /// These return the argument's value if it is a literal of that kind, and not NULL.
  std::optional<std::string_view> ConstantText(size_t index) const;
  std::optional<int64_t> ConstantInteger(size_t index) const;

  /// Sets the type of the result, but not whether it is nullable.
  Call& Returning(const Type& type);

  Status Convert(size_t index, const Type& type);
  /// Converts arguments to their common type: all of them, or every `step`th from `first`.
  Result<Type> Unify(size_t first = 0, size_t step = 1);
  Result<Type> Unify(const std::vector<size_t>& indexes);

  Term Finish(Kernel kernel) const;
  Term FinishLazy(LazyKernel kernel) const;
  /// Finishes with a function of one row: see rowwise.h.
  template <typename Function>
  Term PerRow(Function function) {
    result.nullable = result.nullable || rowwise::LoopFor<Function>::kNullable;
    return Finish(Rowwise(std::move(function)));
  }

  /// Calls another function, in the same context.
  Term Invoke(std::string_view function, const std::vector<Term>& terms) const;
  Term Cast(const Term& term, const Type& type) const;

  /// Finishes with a formula of other functions. It is given stand-ins for the arguments, so each
  /// is evaluated once however often the formula uses it.
  Term Define(const std::function<Term(const Expressions& arguments)>& formula);
};

using Binder = std::function<Term(Call&)>;

/// Returns a Binder for a function of one row that needs nothing but its arguments.
template <typename Function>
Binder PerRow(Function function) {
  return [function](Call& call) { return call.PerRow(function); };
}

/// Returns a Binder for one of Arrow's compute functions.
Binder ByArrow(std::string function);

/// Compiled holds an argument that is compiled before use, such as a pattern: once if it is
/// constant, otherwise whenever it differs from that of the row before.
template <typename T>
class Compiled {
 public:
  using Compiler = std::function<Result<T>(std::string_view)>;

  Compiled(std::optional<std::string_view> constant, Compiler compiler)
      : compiler_(std::move(compiler)), is_constant_(constant) {
    if (constant) Compile(*constant);
  }

  /// Returns what is wrong with the constant, if there is one.
  Status status() const { return is_constant_ ? value_->status() : Status::OK(); }

  const Result<T>& For(std::string_view text) {
    if (!is_constant_ && (!value_ || text != text_)) Compile(text);
    return *value_;
  }

 private:
  void Compile(std::string_view text) {
    text_ = text;
    value_ = std::make_shared<const Result<T>>(compiler_(text));
  }

  Compiler compiler_;
  bool is_constant_;
  std::string text_;
  std::shared_ptr<const Result<T>> value_;
};

}  // namespace inlet
