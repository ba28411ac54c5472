// Any text parses or fails cleanly, and what is stored of a view parses again.
#include <cstdint>
#include <cstdlib>

#include "base/log.h"
#include "sql/parser.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace inlet;
  const ScopedLogSilence silence;
  const std::string text(reinterpret_cast<const char*>(data), size);
  const auto script = std::make_shared<const Script>("fuzz.sql", text);
  for (const sql::Dialect dialect : {sql::Dialect::kDefault, sql::Dialect::kHive}) {
    sql::EndsStatement(text, dialect);
    const sql::ParsedScript parsed =
        sql::ParseScriptWithErrors(script, {.dialect = dialect, .variables = {{"V", "it's"}}});
    for (const sql::Statement& statement : parsed.statements) {
      const auto* view = statement.As<sql::CreateView>();
      if (view != nullptr && statement.dialect == sql::Dialect::kDefault &&
          !sql::ParseQuery(view->query.sql).ok()) {
        std::abort();
      }
    }
  }
  sql::ParseType(text).ok();
  return 0;
}
