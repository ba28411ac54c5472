#include <fmt/ranges.h>

#include "catalog/catalog_manager.h"
#include "connectors/hudi/catalog/hudi_catalogs.h"
#include "connectors/jdbc/catalog/jdbc_catalog.h"
#include "formats/format.h"
#include "functions/expression.h"
#include "inlet/table_environment.h"
#include "session/connectors.h"
#include "session/settings.h"

namespace inlet {
namespace {

std::string Cell(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? "\\|" : c == '\n' ? " " : std::string(1, c);
  return cell;
}

std::string Code(std::string_view text) {
  if (text.empty()) return "";
  return text.find('`') == std::string_view::npos ? "`" + Cell(text) + "`"
                                                  : "`` " + Cell(text) + " ``";
}

std::string OptionTable(const OptionList& options) {
  if (options.empty()) return "";
  std::string text = "\n| Option | Default | Meaning |\n|---|---|---|\n";
  for (const OptionSpec* option : options) {
    std::string help = option->help;
    if (!option->choices.empty()) {
      help += fmt::format(" One of `{}`.", fmt::join(option->choices, "`, `"));
    }
    if (!option->old_names.empty()) {
      help += fmt::format(" Also spelt `{}`.", fmt::join(option->old_names, "`, `"));
    }
    text += fmt::format("| {} | {} | {} |\n", Code(option->name),
                        Code(option->default_value.value_or("")), Cell(help));
  }
  return text;
}

std::string FunctionTables() {
  std::string text;
  std::string family;
  for (const FunctionInfo& function : ListFunctions()) {
    if (function.family != family) {
      family = function.family;
      text += fmt::format("\n### {}\n\n| Function | Meaning | Example |\n|---|---|---|\n", family);
    }
    std::vector<std::string> forms;
    for (const std::string& form : function.signatures) forms.push_back(Code(function.name + form));
    text += fmt::format("| {} | {} | {} |\n", fmt::join(forms, "<br>"), Cell(function.summary),
                        Code(function.example));
  }
  return text;
}

}  // namespace

std::string Reference() {
  std::string text =
      "# Reference\n\nWritten by `make docs` from the declarations in the source. "
      "Statements and types are in [sql.md](sql.md).\n";
  text += "\n## Settings\n" + OptionTable(AllSettings());
  text += "\n## Catalogs\n" + OptionTable(CatalogOptions());
  text += "\n### Hudi's catalog\n" + OptionTable(hudi::HudiCatalogOptions());
  text += "\n### The JDBC catalog\n" + OptionTable(jdbc::JdbcCatalogOptions());
  text += "\n## Connectors\n" + OptionTable(CommonTableOptions());
  for (const auto& connector : BuiltInConnectors().all()) {
    text += fmt::format("\n### {}\n\n{}\n{}", connector->name(), connector->summary(),
                        OptionTable(connector->options()));
  }
  text += "\n## Formats\n\nEach option takes the format's name as a prefix, as in `json.`.\n";
  for (const FormatInfo& format : ListFormats()) {
    text +=
        fmt::format("\n### {}\n\n{}\n{}", format.name, format.summary, OptionTable(format.options));
  }
  return text + "\n## Functions\n" + FunctionTables();
}

}  // namespace inlet
