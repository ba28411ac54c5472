#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "base/status.h"

namespace inlet {

class KerberosLogin;

/// A Payload is the bytes to send. They can be read more than once, and need not be in memory.
struct Payload {
  int64_t size = 0;
  std::function<Status(int64_t offset, char* data, size_t size)> read;

  /// Returns a payload that borrows the text.
  static Payload Of(std::string_view text);
  Payload Slice(int64_t offset, int64_t max_size) const;
};

using HttpQuery = std::map<std::string, std::string>;

struct HttpRequest {
  struct AwsSignature {
    std::string region;
    std::string access_key;
    std::string secret_key;
  };

  std::string method = "GET";
  std::string url;
  /// Each header is `Name: value`.
  std::vector<std::string> headers;
  Payload payload;
  /// A request that is not repeatable is sent at most once.
  bool is_repeatable = true;
  /// The request fails once the server has stayed silent for this long.
  std::chrono::seconds idle_timeout{60};
  std::optional<AwsSignature> signature;
  /// If there is a login, the request authenticates by SPNEGO.
  const KerberosLogin* login = nullptr;
};

struct HttpResponse {
  long status = 0;
  /// Names are in lower case.
  std::map<std::string, std::string> headers;
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
  /// Returns the header's value, or "" if there is none.
  std::string Header(const std::string& name) const;
};

/// An HttpClient keeps connections open between requests. It follows no redirect and uses no proxy.
/// It is thread-safe.
class HttpClient {
 public:
  /// Returns the response, whatever its status. A server that gives none is a transient error.
  Result<HttpResponse> Send(const HttpRequest& request);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Handle TakeHandle();

  Mutex mutex_;
  std::vector<Handle> idle_ GUARDED_BY(mutex_);
};

/// Percent-encodes all but letters, digits, `-._~` and slashes.
std::string EscapePath(std::string_view path);
/// Returns `?a=1&b=2`, escaped, or "" for an empty query.
std::string QueryText(const HttpQuery& query);
/// Returns whether the text is a host and perhaps a port, and so is safe to put in a URL.
bool IsHostAndPort(std::string_view text);

}  // namespace inlet
