#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "inlet/table_environment.h"

namespace inlet::web {

struct ListenAddress {
  std::string host;
  /// 0 for any that is free.
  int port = 0;

  /// `HOST:PORT`, `[IPv6]:PORT`, or `PORT` for loopback.
  static std::optional<ListenAddress> Parse(std::string_view text);
};

/// Serves the page, its API, metrics and probes for a session's jobs while it lives. Nothing that
/// it serves changes anything.
class Dashboard {
 public:
  /// Logs its address. The environment must outlive it.
  static arrow::Result<std::unique_ptr<Dashboard>> Start(const TableEnvironment& environment,
                                                         const ListenAddress& address);
  virtual ~Dashboard() = default;
};

}  // namespace inlet::web
