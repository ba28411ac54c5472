#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "inlet/table_environment.h"

namespace inlet::web {

struct ListenAddress {
  std::string host;
  /// Port 0 means any that is free.
  int port = 0;

  /// Parses `HOST:PORT`, `[IPv6]:PORT`, or `PORT` for loopback.
  static std::optional<ListenAddress> Parse(std::string_view text);
};

/// A Dashboard serves the page, its API, metrics and probes for a session's jobs while it lives.
/// Nothing that it serves changes anything.
class Dashboard {
 public:
  /// Starts serving, and logs the address. The environment must outlive the dashboard.
  static arrow::Result<std::unique_ptr<Dashboard>> Start(const TableEnvironment& environment,
                                                         const ListenAddress& address);
  virtual ~Dashboard() = default;
};

}  // namespace inlet::web
