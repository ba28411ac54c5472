#pragma once

#include <string>

#include "mysql/binlog/event.h"
#include "mysql/client/server.h"
#include "mysql/schema/statement.h"

namespace inlet::mysql {

struct LoggedStatement {
  /// In UTF-8.
  std::string text;
  Statement meaning = {};

  /// Its start, on one line.
  std::string Quote() const;
};

/// A StatementReader reads the statements in one server's binlog. One thread.
class StatementReader {
 public:
  /// The server must outlive it.
  static Result<StatementReader> Make(Server& server);

  Result<LoggedStatement> Read(const Event& event);
  const Collations& collations() const { return collations_; }
  TextDecoders& decoders() { return decoders_; }

 private:
  explicit StatementReader(Server& server);

  Collations collations_;
  TextDecoders decoders_;
  bool lowers_names_ = false;
};

}  // namespace inlet::mysql
