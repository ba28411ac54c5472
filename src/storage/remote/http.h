#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace inlet {

class KerberosLogin;

/// Bytes to send, which can be read more than once and need not be in memory.
struct Payload {
  int64_t size = 0;
  std::function<Status(int64_t offset, char* data, size_t size)> read;

  /// Borrows the text.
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
  /// Each as `Name: value`.
  std::vector<std::string> headers;
  Payload payload;
  /// If not, it is sent at most once.
  bool is_repeatable = true;
  /// How long the server may stay silent.
  std::chrono::seconds patience{60};
  std::optional<AwsSignature> signature;
  /// If not null, it logs in by SPNEGO.
  const KerberosLogin* login = nullptr;
};

struct HttpResponse {
  long status = 0;
  /// Names are in lower case.
  std::map<std::string, std::string> headers;
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
  /// Empty if there is none.
  std::string Header(const std::string& name) const;
};

/// Keeps connections open between requests. Follows no redirect and uses no proxy. Thread-safe.
class HttpClient {
 public:
  /// Any HTTP status is a response. A server that gives none is a transient error.
  Result<HttpResponse> Send(const HttpRequest& request);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Handle TakeHandle();

  std::mutex mutex_;
  std::vector<Handle> idle_;
};

/// Percent-encodes all but letters, digits, `-._~` and slashes.
std::string EscapePath(std::string_view path);
/// `?a=1&b=2`, escaped; empty for an empty query.
std::string QueryText(const HttpQuery& query);
/// Whether the text is a host and perhaps a port, and so is safe to put in a URL.
bool IsHostAndPort(std::string_view text);

}  // namespace inlet
