#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "storage/remote/http.h"

namespace inlet {

/// How to reach one HDFS over WebHDFS.
struct HdfsCluster {
  /// The one spelling of its URIs' authority: a name service, or a host and an RPC port.
  std::string authority;
  /// Where the active NameNode may be, as `http://host:port`; never empty.
  std::vector<std::string> name_nodes;
  /// If not, no configuration knew it, and `name_nodes` has Hadoop's usual ports.
  bool is_configured = false;
  bool uses_kerberos = false;
  /// What the configuration asks of new files and directories.
  HttpQuery file_options;
  HttpQuery directory_options;
};

/// The cluster of `hdfs://authority`, by the first configuration that knows it; there is at least
/// one. An empty authority means `fs.defaultFS`. Asks no server.
Result<HdfsCluster> FindHdfsCluster(const std::vector<Properties>& configurations,
                                    std::string_view authority);

}  // namespace inlet
