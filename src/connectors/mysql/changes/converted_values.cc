#include "connectors/mysql/changes/converted_values.h"

#include <algorithm>
#include <map>

#include "mysql/schema/charsets.h"
#include "types/number_text.h"

namespace inlet::mysql {
namespace {

constexpr const char* kAnyRow = "TRUE";

std::pair<Int128, Int128> IntegerRange(const Column& column) {
  static const std::map<std::string, int> bits = {
      {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}};
  const Int128 half = Int128{1} << (bits.at(column.type) - 1);
  return column.is_unsigned ? std::pair(Int128{0}, 2 * half - 1) : std::pair(-half, half - 1);
}

bool CountsCharacters(const Column& column) {
  return column.type.ends_with("char") || column.type.ends_with("binary");
}

/// In characters or in bytes, as the type counts. Nothing if it is not known.
std::optional<int64_t> Capacity(const Column& column) {
  if (CountsCharacters(column)) {
    return column.sizes.empty() ? std::nullopt : std::optional<int64_t>(column.sizes[0]);
  }
  const std::string& type = column.type;
  const int bytes = type.starts_with("tiny")     ? 1
                    : type.starts_with("medium") ? 3
                    : type.starts_with("long")   ? 4
                                                 : 2;
  return (int64_t{1} << 8 * bytes) - 1;
}

/// One column's change of type. In a strict session, a value that does not fit fails the statement;
/// but fractions are rounded, and padding is changed, in any.
class Conversion {
 public:
  Conversion(const Column& from, const Column& to, const Type& declared, bool is_strict)
      : from_(from),
        to_(to),
        declared_(declared),
        is_strict_(is_strict),
        name_(QuoteName(to.name)) {}

  Traces Find() && {
    FindFilledNulls();
    if (from_.kind() != to_.kind()) {
      AnyRowIf(!KeepsValuesAcrossKinds());
    } else {
      FindWithinKind();
    }
    // A row whose key changed stays under the old one, whatever becomes of it.
    if (from_.key_part > 0 && !traces_.empty()) return {kAnyRow};
    return std::move(traces_);
  }

 private:
  void AnyRowIf(bool may_differ) {
    if (may_differ) traces_.emplace_back(kAnyRow);
  }

  void FindFilledNulls() {
    AnyRowIf(to_.auto_increments == true && from_.auto_increments == false);
    if (!from_.nullable || to_.nullable) return;
    const Kind kind = to_.kind();
    // A NULL becomes the present time in a TIMESTAMP, and else the type's zero.
    if (is_strict_ && kind != Kind::kTimestamp) return;
    if (kind == Kind::kString && to_.type != "binary") {
      traces_.push_back(name_ + " = ''");
    } else {
      traces_.push_back(kind >= Kind::kInteger && kind <= Kind::kYear ? name_ + " = 0" : kAnyRow);
    }
  }

  bool KeepsValuesAcrossKinds() const {
    using enum Kind;
    const Kind from = from_.kind();
    const Kind to = to_.kind();
    if (from == kFloat && to == kDouble) return to_.sizes.empty() && !declared_.is_string();
    if (from == kDate && to == kDateTime) return declared_.is_timestamp();
    if (!is_strict_) return false;
    if (from == kInteger && to == kDecimal) return to_.scale == 0 || !declared_.is_string();
    return (from == kInteger || from == kDecimal || from == kEnum || from == kSet ||
            from == kJson) &&
           to == kString && to_.charset != kBinaryCharset;
  }

  void FindWithinKind() {
    const bool loses_sign = to_.is_unsigned && !from_.is_unsigned;
    switch (to_.kind()) {
      case Kind::kInteger: {
        const auto [low, high] = IntegerRange(to_);
        const auto [old_low, old_high] = IntegerRange(from_);
        if (is_strict_ || (low <= old_low && high >= old_high)) return;
        traces_.push_back(fmt::format("{} IN ({}, {})", name_, low, high));
        return;
      }
      case Kind::kFloat:
      case Kind::kDouble:
        return AnyRowIf((!to_.sizes.empty() && to_.sizes != from_.sizes) ||
                        (loses_sign && !is_strict_));
      case Kind::kDecimal:
        return AnyRowIf(to_.scale < from_.scale ||
                        (to_.scale > from_.scale && declared_.is_string()) ||
                        (!is_strict_ && (loses_sign || to_.precision - to_.scale <
                                                           from_.precision - from_.scale)));
      case Kind::kBit:
        return AnyRowIf(to_.precision != from_.precision &&
                        (!declared_.is_integer() || to_.precision < from_.precision));
      case Kind::kTime:
        return AnyRowIf(to_.precision < from_.precision);
      case Kind::kDateTime:
      case Kind::kTimestamp:
        // As a number or as text, a time has the unit of its precision.
        return AnyRowIf(to_.precision < from_.precision ||
                        (to_.precision > from_.precision && !declared_.is_timestamp()));
      case Kind::kEnum:
      case Kind::kSet:
        return AnyRowIf(!KeepsLabels());
      case Kind::kString:
        return FindInString();
      default:
        return;
    }
  }

  /// Values are converted by their text, in which the collation may take one label for another.
  bool KeepsLabels() const {
    const std::vector<std::string> old = WithoutEmoji(from_.labels);
    const std::vector<std::string> next = WithoutEmoji(to_.labels);
    const auto holds = [this](const auto& all, const auto& some) {
      auto at = all.begin();
      return std::ranges::all_of(some, [&](const std::string& label) {
        // The order of a SET's labels is that of its values' text.
        at = std::find(to_.kind() == Kind::kSet ? at : all.begin(), all.end(), label);
        return at != all.end();
      });
    };
    return holds(next, old) || (is_strict_ && holds(old, next));
  }

  void FindInString() {
    const bool repads =
        (to_.type == "char" && from_.type != "char") ||
        (to_.type == "binary" && (from_.type != "binary" || from_.sizes != to_.sizes));
    AnyRowIf(repads || (from_.charset == kBinaryCharset) != (to_.charset == kBinaryCharset));
    if (is_strict_) return;
    const bool recodes = !SameCharset(from_.charset, to_.charset);
    if (recodes && !HoldsAllOfUnicode(to_.charset)) {
      traces_.push_back(fmt::format("LOCATE('?', {}) > 0", name_));
    }
    const std::optional<int64_t> room = Capacity(to_);
    const std::optional<int64_t> old_room = Capacity(from_);
    if (!room || (!old_room && !CountsCharacters(to_) && to_.type != "tinytext")) return;
    // Where characters become bytes, each may take four.
    const bool may_grow = !CountsCharacters(to_) && (recodes || CountsCharacters(from_));
    if (old_room && *old_room * (may_grow ? 4 : 1) <= *room) return;
    traces_.push_back(CountsCharacters(to_) ? fmt::format("CHAR_LENGTH({}) >= {}", name_, *room)
                                            : fmt::format("LENGTH({}) > {}", name_, *room - 4));
  }

  const Column& from_;
  const Column& to_;
  const Type& declared_;
  const bool is_strict_;
  const std::string name_;
  Traces traces_;
};

}  // namespace

Traces TracesOfConversions(const Capture& capture, const Definition& before,
                           const Definition& after, const Statement& statement) {
  // The tools that swap in a copy fill it with INSERT IGNORE.
  const bool is_strict = statement.is_strict && statement.verb == Statement::Verb::kAlter;
  Traces traces;
  for (const Field& field : capture.columns) {
    std::string old_name = field.name;
    for (const ColumnChange& change : statement.changes) {
      if (SameColumnName(change.syntax.column.name, field.name)) old_name = change.old_name;
    }
    const std::optional<size_t> was = before.Find(old_name);
    const std::optional<size_t> is = after.Find(field.name);
    if (!was || !is || before.columns[*was] == after.columns[*is]) continue;
    std::ranges::move(
        Conversion(before.columns[*was], after.columns[*is], field.type, is_strict).Find(),
        std::back_inserter(traces));
  }
  return traces;
}

Traces TracesOfFilling(const Capture& capture, const std::vector<Column>& added,
                       const Definition& before, const Statement& statement) {
  Traces traces;
  for (const ColumnChange& change : statement.changes) {
    const ColumnSyntax& syntax = change.syntax;
    const std::string& name = syntax.column.name;
    const auto is_it = [&](const std::string& other) { return SameColumnName(other, name); };
    const bool is_new = change.action == ColumnChange::Action::kAdd && !before.Find(name);
    const bool is_added = is_new && capture.takes_added_columns && !capture.Declares(name);
    if (!is_added && !capture.Reads(name)) continue;
    if (is_new ? std::ranges::any_of(added, is_it, &Column::name) : syntax.is_generated) {
      traces.emplace_back(kAnyRow);
    } else if (is_new && (syntax.has_default || syntax.is_generated || !syntax.column.nullable)) {
      traces.push_back(QuoteName(name) + " IS NOT NULL");
    }
  }
  return traces;
}

}  // namespace inlet::mysql
