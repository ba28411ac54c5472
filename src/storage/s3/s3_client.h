#pragma once

#include <string>
#include <vector>

#include "base/mutex.h"
#include "storage/remote/http.h"
#include "storage/s3/aws_keys.h"
#include "storage/s3/s3_bucket.h"

namespace inlet {

/// An S3Client sends signed requests to one bucket. It is thread-safe.
///
/// Arrow's S3FileSystem cannot serve, because checkpoints and leases need a PUT with
/// `If-None-Match`, which it does not offer. The AWS SDK's client does; this one differs in sharing
/// HttpClient with WebHDFS.
class S3Client {
 public:
  struct Call {
    std::string method;
    std::string key;
    HttpQuery query;
    std::vector<std::string> headers;
    Payload payload;
    /// A repeatable call is retried when S3 is busy or the connection breaks.
    bool is_repeatable = true;
  };

  explicit S3Client(S3Bucket bucket);

  const S3Bucket& bucket() const { return bucket_; }
  std::string UriOf(std::string_view key) const;

  /// Makes the call. A missing object gives a KeyError, a failed `If-None-Match` AlreadyExists, and
  /// a range past the end an IndexError. `action` completes "cannot ... 'uri'".
  Result<HttpResponse> Send(std::string_view action, const Call& call);

 private:
  Result<HttpResponse> Attempt(const Call& call);
  Result<HttpResponse> SendTo(const std::string& region, const Call& call);

  const S3Bucket bucket_;
  const S3KeySource keys_;
  HttpClient http_;
  Mutex mutex_;
  std::string region_ GUARDED_BY(mutex_);
};

/// Returns the text of the element at a path such as `Error/Code`, or "".
std::string XmlText(std::string_view xml, const char* path);

}  // namespace inlet
