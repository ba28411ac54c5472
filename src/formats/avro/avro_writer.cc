#include "formats/avro/avro_writer.h"

#include <arrow/array.h>

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "base/varint.h"
#include "formats/rows/stored_values.h"
#include "types/number_text.h"

namespace inlet {
namespace {

using enum AvroType::Kind;

/// How the values of one SQL type are written.
struct Plan {
  std::string path;
  Type type;
  const AvroType* avro = nullptr;
  /// Set for the files of a Hive table.
  std::optional<TimeZone> hive_zone;
  /// Set if the type is a branch of a union.
  std::optional<int> branch;
  std::optional<int> null_branch;
  /// A record's fields, or the elements or values of a collection.
  std::vector<Plan> children;
};

bool CanWrite(const AvroType& avro, const Type& type) {
  if (!avro.Matches(type)) return false;
  if (type.id == TypeId::kFloat || type.id == TypeId::kDouble) {
    return avro.kind == kDouble || (avro.kind == kFloat && type.id == TypeId::kFloat);
  }
  return type.id != TypeId::kDecimal || avro.scale == type.scale;
}

Result<Plan> MakePlan(const AvroType& avro, const Type& type, const std::string& path,
                      const std::optional<TimeZone>& hive_zone);

Status PlanFields(Plan* plan) {
  const Fields& fields = plan->type.fields;
  const auto is_same = [&](const std::string& stored, const std::string& declared) {
    return plan->hive_zone ? EqualsIgnoreCase(stored, declared) : stored == declared;
  };
  if (!std::ranges::equal(plan->avro->names, fields, is_same, {}, &Field::name)) {
    return Error("the Avro schema has the fields ({}) where the table has {}; make them the same",
                 fmt::join(plan->avro->names, ", "), plan->type.ToString());
  }
  const std::string prefix = plan->path.empty() ? "" : plan->path + ".";
  for (size_t i = 0; i < fields.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(plan->children.emplace_back(),
                          MakePlan(*plan->avro->children[i], fields[i].type,
                                   prefix + fields[i].name, plan->hive_zone));
  }
  return Status::OK();
}

Result<Plan> MakePlan(const AvroType& avro, const Type& type, const std::string& path,
                      const std::optional<TimeZone>& hive_zone) {
  Plan plan{.path = path, .type = type, .avro = &avro, .hive_zone = hive_zone};
  for (int i = 0; avro.kind == kUnion && i < std::ssize(avro.children); ++i) {
    if (avro.children[i]->kind == kNull) plan.null_branch = i;
    if (plan.branch || !CanWrite(*avro.children[i], type)) continue;
    plan.branch = i;
    plan.avro = avro.children[i];
  }
  if (!CanWrite(*plan.avro, type)) {
    return Error("field '{}': {} cannot be written as Avro's {}; declare it as the schema does",
                 path, type.ToString(), avro.description);
  }
  if (type.id == TypeId::kRow) {
    ARROW_RETURN_NOT_OK(PlanFields(&plan));
  } else if (type.is_nested()) {
    const Type& inner = ChildType(type, plan.avro->kind == kMap ? 1 : 0);
    ARROW_ASSIGN_OR_RAISE(plan.children.emplace_back(),
                          MakePlan(*plan.avro->children[0], inner, path + "[]", hive_zone));
  }
  return plan;
}

Status DoesNotFit(const Plan& plan, std::string_view value) {
  return Error("field '{}': {} does not fit the schema's {}", plan.path, value,
               plan.avro->description);
}

// Big-endian two's complement, in as few bytes as it takes but at least `size`.
std::string DecimalBytes(Int128 value, int64_t size) {
  std::string bytes;
  for (bool more = true; more; value >>= 8) {
    bytes.push_back(static_cast<char>(value));
    more = value != static_cast<int8_t>(value) || std::ssize(bytes) < size;
  }
  std::ranges::reverse(bytes);
  return bytes;
}

Status AppendBytes(const Plan& plan, std::string_view bytes, std::string* out) {
  const AvroType& avro = *plan.avro;
  if (avro.kind == kEnum) {
    const auto symbol = std::ranges::find(avro.names, bytes);
    if (symbol == avro.names.end()) return DoesNotFit(plan, "'" + Excerpt(bytes, 60) + "'");
    AppendZigzag(symbol - avro.names.begin(), out);
  } else if (avro.kind != kFixed) {
    AppendAvroBytes(bytes, out);
  } else if (std::ssize(bytes) == avro.fixed_size) {
    out->append(bytes);
  } else {
    return DoesNotFit(plan, "a value of " + Count(std::ssize(bytes), "byte"));
  }
  return Status::OK();
}

Status AppendNumber(const Plan& plan, int64_t value, std::string* out) {
  if (plan.type.is_timestamp() || plan.type.id == TypeId::kTime) {
    EpochTime time = plan.type.is_timestamp()
                         ? EpochTime::FromTicks(value, TicksPerSecond(plan.type.precision))
                         : EpochTime::FromMillis(value);
    if (plan.hive_zone && plan.avro->is_instant()) time = ToHybridInstant(time, *plan.hive_zone);
    if (!time.ToTicks(plan.avro->ticks_per_second, &value)) return DoesNotFit(plan, "the time");
  } else if (plan.hive_zone && plan.type.id == TypeId::kDate) {
    value = ProlepticToHybridDays(value);
  }
  if (plan.avro->kind == kInt && !std::in_range<int32_t>(value)) {
    return DoesNotFit(plan, std::to_string(value));
  }
  AppendZigzag(value, out);
  return Status::OK();
}

template <typename T>
void AppendLittleEndian(T value, std::string* out) {
  out->append(reinterpret_cast<const char*>(&value), sizeof value);
}

Status Append(const Plan& plan, const arrow::Array& values, int64_t row, std::string* out);

Status AppendFields(const Plan& plan, const arrow::ArrayVector& fields, int64_t row,
                    std::string* out) {
  for (size_t i = 0; i < plan.children.size(); ++i) {
    ARROW_RETURN_NOT_OK(Append(plan.children[i], *fields[i], row, out));
  }
  return Status::OK();
}

Status AppendCollection(const Plan& plan, const arrow::Array& values, int64_t row,
                        std::string* out) {
  const bool is_map = plan.avro->kind == kMap;
  const auto elements = ElementsAt(values, row);
  if (!elements.empty()) AppendZigzag(std::ssize(elements), out);
  for (const int32_t element : elements) {
    if (is_map) AppendAvroBytes(BytesAt(ChildArray(values, 0), element), out);
    ARROW_RETURN_NOT_OK(Append(plan.children[0], ChildArray(values, is_map ? 1 : 0), element, out));
  }
  AppendZigzag(0, out);
  return Status::OK();
}

Status Append(const Plan& plan, const arrow::Array& values, int64_t row, std::string* out) {
  if (values.IsNull(row)) {
    if (!plan.null_branch) return DoesNotFit(plan, "NULL");
    AppendZigzag(*plan.null_branch, out);
    return Status::OK();
  }
  if (plan.branch) AppendZigzag(*plan.branch, out);
  switch (plan.avro->kind) {
    case kBoolean:
      out->push_back(BooleanAt(values, row) ? 1 : 0);
      return Status::OK();
    case kFloat:
      AppendLittleEndian(ValueAt<float>(values, row), out);
      return Status::OK();
    case kDouble:
      AppendLittleEndian(plan.type.id == TypeId::kFloat ? ValueAt<float>(values, row)
                                                        : ValueAt<double>(values, row),
                         out);
      return Status::OK();
    case kInt:
    case kLong:
      return AppendNumber(plan, IntegerAt(values, row), out);
    case kRecord:
      return AppendFields(plan, static_cast<const arrow::StructArray&>(values).fields(), row, out);
    case kArray:
    case kMap:
      return AppendCollection(plan, values, row, out);
    default:
      if (plan.type.id != TypeId::kDecimal) return AppendBytes(plan, BytesAt(values, row), out);
      return AppendBytes(plan, DecimalBytes(ValueAt<Int128>(values, row), plan.avro->fixed_size),
                         out);
  }
}

class AvroWriter final : public RowEncoder {
 public:
  AvroWriter(std::shared_ptr<const AvroSchema> schema, Plan plan, std::optional<int> only_column)
      : schema_(std::move(schema)), plan_(std::move(plan)), only_column_(only_column) {}

  Status AppendRow(const arrow::ArrayVector& columns, int64_t row, std::string* out) override {
    if (only_column_) return Append(plan_, *columns[*only_column_], row, out);
    if (plan_.branch) AppendZigzag(*plan_.branch, out);
    return AppendFields(plan_, columns, row, out);
  }

 private:
  /// Owns the plan's types.
  std::shared_ptr<const AvroSchema> schema_;
  Plan plan_;
  std::optional<int> only_column_;
};

}  // namespace

Result<std::unique_ptr<RowEncoder>> MakeAvroWriter(std::shared_ptr<const AvroSchema> schema,
                                                   const Fields& fields,
                                                   const TimeZone* hive_zone) {
  const auto zone = hive_zone != nullptr ? std::optional(*hive_zone) : std::nullopt;
  ARROW_ASSIGN_OR_RAISE(Plan plan, MakePlan(schema->root(), Type::Row(fields), "", zone));
  return std::make_unique<AvroWriter>(std::move(schema), std::move(plan), std::nullopt);
}

Result<std::unique_ptr<RowEncoder>> MakeAvroFieldWriter(std::shared_ptr<const AvroSchema> schema,
                                                        int index, const Field& field) {
  ARROW_ASSIGN_OR_RAISE(
      Plan plan, MakePlan(*schema->root().children[index], field.type, field.name, std::nullopt));
  return std::make_unique<AvroWriter>(std::move(schema), std::move(plan), index);
}

void AppendAvroBytes(std::string_view bytes, std::string* out) {
  AppendZigzag(std::ssize(bytes), out);
  out->append(bytes);
}

}  // namespace inlet
