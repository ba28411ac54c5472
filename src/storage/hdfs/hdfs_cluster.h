#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "storage/remote/http.h"

namespace inlet {

/// An HdfsCluster says how to reach one HDFS over WebHDFS.
struct HdfsCluster {
  /// The authority is a name service, or a host and an RPC port. All its URIs are spelled with it.
  std::string authority;
  /// These are the candidates for the active NameNode, as `http://host:port`. There is at least
  /// one.
  std::vector<std::string> name_nodes;
  /// If this is false, no configuration knew the cluster, and `name_nodes` has Hadoop's usual
  /// ports.
  bool is_configured = false;
  bool uses_kerberos = false;
  /// These are the WebHDFS parameters that the configuration gives new files and directories.
  HttpQuery file_options;
  HttpQuery directory_options;
};

/// Returns the cluster of `hdfs://authority`, by the first configuration that knows it. There must
/// be at least one configuration. An empty authority means `fs.defaultFS`. Asks no server.
Result<HdfsCluster> FindHdfsCluster(const std::vector<Properties>& configurations,
                                    std::string_view authority);

}  // namespace inlet
