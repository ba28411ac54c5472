#include "storage/remote/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/environment.h"
#include "base/text.h"
#include "base/units.h"
#include "security/kerberos_login.h"
#include "storage/uri.h"

namespace inlet {
namespace {

constexpr long kConnectSeconds = 10;
constexpr size_t kMaxBodySize = size_t{1} << 30;

bool IsAlphanumericOr(std::string_view others, char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || others.find(c) != others.npos;
}

std::string Escape(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (const char c : text) {
    escaped += IsAlphanumericOr(kept, c) ? std::string(1, c)
                                         : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

// One request on one handle.
class Exchange {
 public:
  Exchange(CURL* curl, const HttpRequest& request) : curl_(curl), request_(request) {}
  ~Exchange() {
    curl_easy_reset(curl_);
    curl_slist_free_all(headers_);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  Result<HttpResponse> Run() {
    SetConnection();
    ARROW_RETURN_NOT_OK(SetRequest());
    const CURLcode code = curl_easy_perform(curl_);
    ARROW_RETURN_NOT_OK(failure_);
    if (code != CURLE_OK) return Explain(code);
    curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &response_.status);
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl_, CURLH_HEADER, -1, header)) != nullptr;) {
      response_.headers[ToLower(header->name)] = header->value;
    }
    return std::move(response_);
  }

 private:
  void SetConnection() {
    curl_easy_setopt(curl_, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl_, CURLOPT_PROXY, "");
    curl_easy_setopt(curl_, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl_, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    curl_easy_setopt(curl_, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl_, CURLOPT_LOW_SPEED_TIME,
                     static_cast<long>(request_.idle_timeout.count()));
    // libcurl silently sends a request again when a connection that it reused closes.
    curl_easy_setopt(curl_, CURLOPT_FRESH_CONNECT, request_.is_repeatable ? 0L : 1L);
    curl_easy_setopt(curl_, CURLOPT_FORBID_REUSE, request_.is_repeatable ? 0L : 1L);
    curl_easy_setopt(curl_, CURLOPT_ERRORBUFFER, error_.data());
    if (const auto bundle = FindEnvironment("SSL_CERT_FILE")) {
      curl_easy_setopt(curl_, CURLOPT_CAINFO, bundle->c_str());
    }
  }

  Status SetRequest() {
    curl_easy_setopt(curl_, CURLOPT_URL, request_.url.c_str());
    curl_easy_setopt(curl_, CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    curl_easy_setopt(curl_, CURLOPT_WRITEFUNCTION, &Exchange::Receive);
    curl_easy_setopt(curl_, CURLOPT_WRITEDATA, this);
    if (request_.method == "HEAD") curl_easy_setopt(curl_, CURLOPT_NOBODY, 1L);
    if (request_.method == "PUT" || request_.method == "POST") SetPayload();
    if (const auto& signature = request_.signature) {
      curl_easy_setopt(curl_, CURLOPT_AWS_SIGV4, ("aws:amz:" + signature->region + ":s3").c_str());
      curl_easy_setopt(curl_, CURLOPT_USERNAME, signature->access_key.c_str());
      curl_easy_setopt(curl_, CURLOPT_PASSWORD, signature->secret_key.c_str());
    }
    if (request_.login != nullptr) {
      request_.login->UseOnThisThread();
      curl_easy_setopt(curl_, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
      curl_easy_setopt(curl_, CURLOPT_USERPWD, ":");
    }
    for (const std::string& header : request_.headers) {
      if (header.find_first_of("\r\n") != std::string::npos) {
        return Error("the value for '{}' holds a line break", header.substr(0, header.find(':')));
      }
      headers_ = curl_slist_append(headers_, header.c_str());
    }
    curl_easy_setopt(curl_, CURLOPT_HTTPHEADER, headers_);
    return Status::OK();
  }

  void SetPayload() {
    curl_easy_setopt(curl_, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl_, CURLOPT_INFILESIZE_LARGE, curl_off_t{request_.payload.size});
    curl_easy_setopt(curl_, CURLOPT_READFUNCTION, &Exchange::Supply);
    curl_easy_setopt(curl_, CURLOPT_READDATA, this);
    curl_easy_setopt(curl_, CURLOPT_SEEKFUNCTION, &Exchange::Rewind);
    curl_easy_setopt(curl_, CURLOPT_SEEKDATA, this);
  }

  Status Explain(CURLcode code) const {
    const std::string reason =
        Excerpt(error_[0] != '\0' ? error_.data() : curl_easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
      return Error("{}; name the authority's certificate in SSL_CERT_FILE", reason);
    }
    if (code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
        code == CURLE_BAD_FUNCTION_ARGUMENT) {
      return Error("{}", reason);
    }
    if (code == CURLE_COULDNT_CONNECT) return TransientError("cannot connect");
    return TransientError("{}", reason);
  }

  static size_t Receive(char* data, size_t /*one*/, size_t size, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    if (exchange.response_.body.size() + size > kMaxBodySize) {
      exchange.failure_ = Error("the answer is larger than {}", FormatBytes(kMaxBodySize));
      return CURL_WRITEFUNC_ERROR;
    }
    exchange.response_.body.append(data, size);
    return size;
  }

  static size_t Supply(char* data, size_t /*one*/, size_t room, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    const Payload& payload = exchange.request_.payload;
    const size_t size = std::min<size_t>(room, payload.size - exchange.sent_);
    if (size > 0) exchange.failure_ = payload.read(exchange.sent_, data, size);
    exchange.sent_ += static_cast<int64_t>(size);
    return exchange.failure_.ok() ? size : CURL_READFUNC_ABORT;
  }

  static int Rewind(void* self, curl_off_t offset, int /*from_start*/) {
    static_cast<Exchange*>(self)->sent_ = offset;
    return CURL_SEEKFUNC_OK;
  }

  CURL* const curl_;
  const HttpRequest& request_;
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> error_{};
  int64_t sent_ = 0;
  Status failure_;
  HttpResponse response_;
};

}  // namespace

Payload Payload::Of(std::string_view text) {
  return {std::ssize(text), [text](int64_t offset, char* data, size_t count) {
            text.copy(data, count, offset);
            return Status::OK();
          }};
}

Payload Payload::Slice(int64_t offset, int64_t max_size) const {
  return {std::min(max_size, size - offset),
          [whole = read, offset](int64_t from, char* data, size_t count) {
            return whole(offset + from, data, count);
          }};
}

std::string HttpResponse::Header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Result<HttpResponse> HttpClient::Send(const HttpRequest& request) {
  Handle handle = TakeHandle();
  if (!handle) return Status::IOError("cannot start libcurl");
  Result<HttpResponse> response = Exchange(handle.get(), request).Run();
  const MutexLock lock(mutex_);
  idle_.push_back(std::move(handle));
  return response;
}

HttpClient::Handle HttpClient::TakeHandle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  const MutexLock lock(mutex_);
  if (idle_.empty()) return {started == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup};
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  return handle;
}

std::string EscapePath(std::string_view path) { return Escape(path, "-._~/"); }

std::string QueryText(const HttpQuery& query) {
  std::string text;
  for (const auto& [name, value] : query) {
    text += fmt::format("{}{}={}", text.empty() ? '?' : '&', name, Escape(value, "-._~"));
  }
  return text;
}

bool IsHostAndPort(std::string_view text) {
  const auto [host, port] = SplitAuthority(text);
  const int64_t number = port.empty() ? 1 : ParseInteger(port).value_or(0);
  const std::string_view marks = host.starts_with('[') ? "[:]." : "-._";
  return !host.empty() && number >= 1 && number <= 65535 &&
         std::ranges::all_of(host, [&](char c) { return IsAlphanumericOr(marks, c); });
}

}  // namespace inlet
