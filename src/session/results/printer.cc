#include "session/results/printer.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/base64.h>

#include <algorithm>

#include "base/csv.h"
#include "base/json.h"
#include "base/text.h"
#include "types/value_text.h"

namespace inlet {
namespace {

void AppendJsonString(const std::string& text, std::string& out) {
  out += Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

void AppendJson(const arrow::Array& values, int64_t row, const Type& type, const TextStyle& style,
                std::string& out);

void AppendJsonObject(const Fields& fields, const std::vector<ArrayPtr>& columns, int64_t row,
                      const TextStyle& style, std::string& out) {
  out += '{';
  for (size_t i = 0; i < fields.size(); ++i) {
    if (i > 0) out += ',';
    AppendJsonString(fields[i].name, out);
    out += ':';
    AppendJson(*columns[i], row, fields[i].type, style, out);
  }
  out += '}';
}

void AppendJsonCollection(const arrow::ListArray& list, int64_t row, const Type& type,
                          const TextStyle& style, std::string& out) {
  const bool is_array = type.id == TypeId::kArray;
  out += is_array ? '[' : '{';
  for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) {
    if (i > list.value_offset(row)) out += ',';
    if (is_array) {
      AppendJson(*list.values(), i, type.fields[0].type, style, out);
      continue;
    }
    const auto& map = static_cast<const arrow::MapArray&>(list);
    AppendJsonString(ValueText(*map.keys(), i, type.fields[0].type, style), out);
    out += ':';
    AppendJson(*map.items(), i,
               type.id == TypeId::kMap ? type.fields[1].type : Type::Of(TypeId::kInt), style, out);
  }
  out += is_array ? ']' : '}';
}

void AppendJson(const arrow::Array& values, int64_t row, const Type& type, const TextStyle& style,
                std::string& out) {
  if (values.IsNull(row)) {
    out += "null";
  } else if (type.id == TypeId::kRow) {
    const auto& record = static_cast<const arrow::StructArray&>(values);
    AppendJsonObject(type.fields, record.fields(), row, style, out);
  } else if (type.is_nested()) {
    AppendJsonCollection(static_cast<const arrow::ListArray&>(values), row, type, style, out);
  } else if (type.is_binary()) {
    const auto& bytes = static_cast<const arrow::BinaryArray&>(values);
    AppendJsonString(arrow::util::base64_encode(bytes.GetView(row)), out);
  } else if (type.id == TypeId::kBoolean) {
    out += static_cast<const arrow::BooleanArray&>(values).Value(row) ? "true" : "false";
  } else {
    const std::string text = ValueText(values, row, type, style);
    // JSON has no NaN and no Infinity.
    if (type.is_numeric() && text.find_first_of("NI") == std::string::npos) {
      out += text;
    } else {
      AppendJsonString(text, out);
    }
  }
}

// NULL is nothing, and the empty string is "".
void AppendCsvField(const std::string& text, std::string& out) {
  out += text.empty() ? "\"\"" : CsvField(text);
}

Status PrintLines(ResultRows& rows, OutputFormat format, const TextOutput& output) {
  const TextStyle style{.zone = rows.zone, .hex_bytes = true};
  const Fields& fields = rows.columns;
  std::string text;
  for (size_t i = 0; i < fields.size() && format == OutputFormat::kCsv; ++i) {
    AppendCsvField(fields[i].name, text);
    text += i + 1 < fields.size() ? ',' : '\n';
  }
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, rows.next());
    for (int64_t row = 0; batch && row < batch->num_rows(); ++row) {
      if (format == OutputFormat::kJsonLines) {
        AppendJsonObject(fields, batch->columns(), row, style, text);
      }
      for (size_t i = 0; i < fields.size() && format == OutputFormat::kCsv; ++i) {
        const arrow::Array& column = *batch->columns()[i];
        if (i > 0) text += ',';
        if (column.IsValid(row))
          AppendCsvField(ValueText(column, row, fields[i].type, style), text);
      }
      text += '\n';
    }
    output(std::exchange(text, {}));
    if (!batch) return Status::OK();
  }
}

class TablePrinter {
 public:
  TablePrinter(ResultRows& rows, const TextOutput& output) : rows_(rows), output_(output) {}

  Status Print() {
    const size_t rows_to_measure = rows_.streaming ? 1 : 1000;
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, rows_.next());
      if (batch) Add(*batch);
      if (!batch || !widths_.empty() || held_.size() >= rows_to_measure) Flush();
      if (!batch) break;
    }
    output_(Rule() + Count(count_, "row") + "\n");
    return Status::OK();
  }

 private:
  using Cells = std::vector<std::string>;

  static std::string Printable(const std::string& text) { return Excerpt(text, text.size()); }

  void Add(const arrow::RecordBatch& batch) {
    const TextStyle style{.zone = rows_.zone, .hex_bytes = true};
    for (int64_t row = 0; row < batch.num_rows(); ++row, ++count_) {
      Cells& cells = held_.emplace_back();
      for (size_t i = 0; i < rows_.columns.size(); ++i) {
        cells.push_back(ValueText(*batch.columns()[i], row, rows_.columns[i].type, style));
      }
    }
  }

  void Flush() {
    std::string text;
    if (widths_.empty()) {
      Cells names;
      for (const Field& field : rows_.columns) names.push_back(field.name);
      widths_.resize(names.size());
      Measure(names);
      for (const Cells& cells : held_) Measure(cells);
      text = Rule() + Lines(names) + Rule();
    }
    for (const Cells& cells : held_) text += Lines(cells);
    held_.clear();
    output_(text);
  }

  void Measure(const Cells& cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      for (const std::string& line : SplitText(cells[i], '\n')) {
        widths_[i] = std::max(widths_[i], DisplayWidth(Printable(line)));
      }
    }
  }

  std::string Rule() const {
    std::string rule = "+";
    for (const int width : widths_) rule += std::string(width + 2, '-') + "+";
    return rule + "\n";
  }

  // A value with line breaks takes several lines, as SHOW CREATE TABLE's does.
  std::string Lines(const Cells& cells) const {
    std::vector<Cells> pieces;
    size_t height = 1;
    for (const std::string& cell : cells) {
      height = std::max(height, pieces.emplace_back(SplitText(cell, '\n')).size());
    }
    std::string text;
    for (size_t line = 0; line < height; ++line) {
      for (size_t i = 0; i < cells.size(); ++i) {
        const std::string piece = line < pieces[i].size() ? Printable(pieces[i][line]) : "";
        const std::string padding(std::max(widths_[i] - DisplayWidth(piece), 0), ' ');
        text +=
            "| " + (rows_.columns[i].type.is_numeric() ? padding + piece : piece + padding) + " ";
      }
      text += "|\n";
    }
    return text;
  }

  ResultRows& rows_;
  const TextOutput& output_;
  std::vector<Cells> held_;
  std::vector<int> widths_;
  int64_t count_ = 0;
};

}  // namespace

Status PrintRows(ResultRows& rows, OutputFormat format, const TextOutput& output) {
  if (format == OutputFormat::kTable) return TablePrinter(rows, output).Print();
  return PrintLines(rows, format, output);
}

}  // namespace inlet
