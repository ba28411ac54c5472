#include "mysql/client/statement_reader.h"

#include <algorithm>

#include "base/text.h"

namespace inlet::mysql {

std::string LoggedStatement::Quote() const {
  std::string line = text.substr(0, 1'000);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return Excerpt(Trim(line), 400);
}

Result<StatementReader> StatementReader::Make(Server& server) {
  StatementReader reader;
  ARROW_ASSIGN_OR_RAISE(reader.collations_, server.ListCollations());
  reader.lowers_names_ = server.Variable("lower_case_table_names") == "1";
  return reader;
}

Result<LoggedStatement> StatementReader::Read(const Event& event) {
  ARROW_ASSIGN_OR_RAISE(const Query query, Query::Parse(event));
  const auto charset = collations_.find(query.collation);
  const auto decoder = decoders_.Get(charset != collations_.end() ? charset->second : "utf8mb4");
  LoggedStatement statement{
      std::string(decoder.ok() ? (*decoder)->ToUtf8(query.text) : query.text)};
  statement.meaning =
      ParseStatement(statement.text, {std::string(query.database), query.mode, lowers_names_});
  return statement;
}

}  // namespace inlet::mysql
