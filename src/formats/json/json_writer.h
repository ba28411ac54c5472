#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

#include "formats/json/json_options.h"

namespace inlet {

/// A JsonWriter prints rows as JSON objects. The types must have passed CheckJsonTypes.
class JsonWriter {
 public:
  JsonWriter(const JsonOptions& options, Fields fields)
      : style_(options.style), omit_nulls_(options.omit_nulls), fields_(std::move(fields)) {}

  /// Columns after the writer's fields are left out.
  void AppendRow(const arrow::ArrayVector& columns, int64_t row, std::string* out) const {
    AppendObject(fields_, columns, row, out);
  }

 private:
  void AppendObject(const Fields& fields, const arrow::ArrayVector& columns, int64_t row,
                    std::string* out) const;
  void AppendCollection(const arrow::Array& values, int64_t row, const Type& type,
                        std::string* out) const;
  void AppendValue(const arrow::Array& values, int64_t row, const Type& type,
                   std::string* out) const;

  FieldStyle style_;
  bool omit_nulls_;
  Fields fields_;
};

}  // namespace inlet
