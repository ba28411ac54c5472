#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"

namespace inlet::jdbc {

/// A JdbcUrl is the parts of `jdbc:mysql://host:port/database?name=value`, without their escapes.
struct JdbcUrl {
  struct Host {
    std::string name;
    int port = 0;

    std::string ToString() const;
  };

  /// Parses the URL of a MySQL or PostgreSQL database. An error never repeats the text, which may
  /// hold a password.
  static Result<JdbcUrl> Parse(std::string_view text);

  /// Fails at the first parameter that is neither in `applied` nor in the space-separated list
  /// `harmless`.
  Status CheckParameters(const OptionList& applied, std::string_view harmless) const;

  /// The scheme is `mysql` or `postgresql`.
  std::string scheme;
  /// There is at least one host.
  std::vector<Host> hosts;
  std::string database;
  /// These come from `user:password@`, or from the parameters of those names.
  std::string user;
  std::string password;
  Properties parameters;
};

/// Returns the URL with another database in it, and all else as it was written.
std::string WithDatabase(std::string_view url, std::string_view database);

}  // namespace inlet::jdbc
