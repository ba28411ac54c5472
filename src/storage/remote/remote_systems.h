#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "base/options.h"
#include "storage/hdfs/hdfs_cluster.h"
#include "storage/storage.h"

namespace inlet {

/// RemoteSystems holds a session's HDFS clusters and S3 buckets, and the settings that describe
/// them. Each client is made at its first use, and again after the settings change. It is
/// thread-safe.
class RemoteSystems {
 public:
  void Configure(const Properties& settings);
  /// Reads the site files in `directory` through `storage`.
  Status AddHadoopConfDir(Storage& storage, const std::string& directory);

  /// Returns a normalised `hdfs:` URI with its cluster's canonical authority.
  Result<std::string> ResolveHdfs(const std::string& uri);
  /// Returns the file system of a resolved URI.
  Result<std::shared_ptr<Storage>> Find(const std::string& uri);

 private:
  Result<std::shared_ptr<Storage>> Start(const std::string& uri) REQUIRES(mutex_);
  Result<const HdfsCluster*> ClusterOf(const std::string& uri) REQUIRES(mutex_);
  /// Returns each catalog's configuration and then the machine's, strongest first. The session's
  /// keys override each.
  Result<std::vector<Properties>> HadoopConfigurations() const REQUIRES(mutex_);
  void Forget() REQUIRES(mutex_);

  Mutex mutex_;
  Properties session_ GUARDED_BY(mutex_);
  std::vector<std::pair<std::string, Properties>> catalog_sites_ GUARDED_BY(mutex_);
  std::map<std::string, HdfsCluster> clusters_ GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<Storage>> started_ GUARDED_BY(mutex_);
};

}  // namespace inlet
