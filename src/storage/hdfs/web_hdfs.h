#pragma once

#include <atomic>
#include <chrono>
#include <string>

#include "base/mutex.h"
#include "storage/hdfs/failed_data_nodes.h"
#include "storage/hdfs/hdfs_cluster.h"
#include "storage/remote/http.h"

namespace inlet {

/// WebHdfs makes the calls of one cluster, on whichever NameNode is active. It is thread-safe.
class WebHdfs {
 public:
  struct Call {
    std::string method;
    std::string operation;
    std::string uri;
    HttpQuery options;
    /// The payload goes to the DataNode, if the NameNode redirects to one.
    Payload payload;
    bool is_repeatable = true;
  };

  explicit WebHdfs(HdfsCluster cluster);

  const HdfsCluster& cluster() const { return cluster_; }

  /// Makes the call and returns the body of the answer. A missing path gives a KeyError, and one
  /// that exists gives AlreadyExists. `action` completes "cannot ... 'uri'".
  Result<std::string> Send(std::string_view action, const Call& call);

 private:
  Result<std::string> Attempt(const Call& call);
  Result<HttpResponse> AskAvoidingFailed(const Call& call);
  Result<HttpResponse> AskAsUser(const Call& call);
  Result<std::string> DelegationToken(const std::string& refused);
  Result<HttpResponse> AskNameNodes(const Call& call, HttpQuery credentials,
                                    const KerberosLogin* login = nullptr);
  /// Sets `may_repeat` if the DataNode gave no answer, and another one can safely be asked.
  Result<std::string> AskDataNode(const Call& call, const std::string& url, bool& may_repeat);

  const HdfsCluster cluster_;
  const std::string user_;
  HttpClient http_;
  std::atomic<size_t> active_ = 0;
  FailedDataNodes failed_;

  /// The members below serve Kerberos.
  Mutex mutex_;
  std::shared_ptr<KerberosLogin> login_ GUARDED_BY(mutex_);
  std::string token_ GUARDED_BY(mutex_);
  std::chrono::steady_clock::time_point token_time_ GUARDED_BY(mutex_);
};

}  // namespace inlet
