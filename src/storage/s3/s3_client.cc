#include "storage/s3/s3_client.h"

#include <pugixml.hpp>
#include <thread>

#include "base/text.h"
#include "storage/uri.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;

constexpr int kMaxAttempts = 4;
// Longer trouble is for the job to wait out, since it can say so and be stopped.
constexpr auto kRetryWindow = 10s;

// A copy, or the end of an upload in parts, reports a late failure under status 200.
bool IsFailure(const S3Client::Call& call, const HttpResponse& response) {
  return !response.ok() || (call.method != "GET" && !XmlText(response.body, "Error/Code").empty());
}

Status S3Refusal(const HttpResponse& response) {
  const std::string code = Excerpt(XmlText(response.body, "Error/Code"));
  const std::string reason =
      code.empty()
          ? fmt::format("HTTP status {}", response.status)
          : fmt::format("{} ({})", Excerpt(XmlText(response.body, "Error/Message"), 300), code);
  if (code == "NoSuchBucket") return Error("the bucket does not exist");
  if (response.status == 404 && code != "NoSuchUpload") return Status::KeyError(reason);
  if (response.status == 412) return Status::AlreadyExists(reason);
  if (response.status == 416) return Status::IndexError(reason);
  if (response.status == 403) {
    return Error("{}; check 's3.access-key', 's3.secret-key' and what they may do", reason);
  }
  const bool is_passing = response.ok() || (response.status >= 500 && response.status != 501) ||
                          response.status == 408 || response.status == 429 ||
                          code == "RequestTimeout" || code == "NoSuchUpload" ||
                          code == "ConditionalRequestConflict" || code == "OperationAborted";
  return is_passing ? TransientError("{}", reason) : Error("{}", reason);
}

bool CreatesObject(const S3Client::Call& call) {
  return (call.method == "PUT" && !call.query.contains("partNumber")) ||
         call.query.contains("uploads");
}

std::vector<std::string> HeadersOf(const S3Client::Call& call, const S3Protection& protection) {
  std::vector<std::string> headers = call.headers;
  const auto add = [&](const auto& more) {
    headers.insert(headers.end(), more.begin(), more.end());
  };
  if (CreatesObject(call)) add(protection.creation);
  if (!call.key.empty() && call.method != "DELETE") add(protection.customer_key);
  return headers;
}

// A service that cannot encrypt may pass over the headers. A job's first write is its lease, so
// this stops it before any row is stored.
Status CheckEncrypted(const S3Client::Call& call, const HttpResponse& response,
                      const S3Protection& protection) {
  if (!CreatesObject(call) || call.payload.size == 0 || protection.confirmation.empty() ||
      !response.Header(protection.confirmation).empty()) {
    return Status::OK();
  }
  return Error(
      "this S3 service did not confirm that it encrypted the file; turn its encryption on, or set "
      "'s3.sse.enabled' to false to write without");
}

S3KeySource KeySourceOf(const S3Bucket& bucket) {
  if (!bucket.keys) return MakeAwsKeySource();
  return [keys = *bucket.keys]() -> Result<S3Keys> { return keys; };
}

}  // namespace

S3Client::S3Client(S3Bucket bucket)
    : bucket_(std::move(bucket)), keys_(KeySourceOf(bucket_)), region_(bucket_.region) {}

std::string S3Client::UriOf(std::string_view key) const {
  return fmt::format("s3a://{}/{}", bucket_.name, key);
}

Result<HttpResponse> S3Client::Send(std::string_view action, const Call& call) {
  // libcurl would resolve such a step, and so act on another object.
  const std::string path = "/" + call.key + "/";
  if (path.find("/./") != path.npos || path.find("/../") != path.npos) {
    return Error("cannot {} '{}': its key has a step '.' or '..'", action, UriOf(call.key));
  }
  const auto deadline = std::chrono::steady_clock::now() + kRetryWindow;
  for (int attempt = 1;; ++attempt) {
    Result<HttpResponse> response = Attempt(call);
    if (response.ok()) return response;
    if (!IsTransient(response.status()) || !call.is_repeatable || attempt == kMaxAttempts ||
        std::chrono::steady_clock::now() > deadline) {
      const auto prefix = call.query.find("prefix");
      const std::string uri = UriOf(prefix == call.query.end() ? call.key : prefix->second);
      return WithContext(response.status(), fmt::format("cannot {} '{}'", action, uri));
    }
    std::this_thread::sleep_for(50ms * (1 << attempt));
  }
}

Result<HttpResponse> S3Client::Attempt(const Call& call) {
  MutexLock lock(mutex_);
  const std::string region = region_;
  lock.unlock();
  ARROW_ASSIGN_OR_RAISE(HttpResponse response, SendTo(region, call));
  const std::string actual = response.Header("x-amz-bucket-region");
  if (response.status >= 300 && response.status <= 400 && actual != region && IsPlainName(actual)) {
    ARROW_ASSIGN_OR_RAISE(response, SendTo(actual, call));
    const MutexLock relock(mutex_);
    region_ = actual;
  }
  if (IsFailure(call, response)) return S3Refusal(response);
  ARROW_RETURN_NOT_OK(CheckEncrypted(call, response, bucket_.protection));
  return response;
}

Result<HttpResponse> S3Client::SendTo(const std::string& region, const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const S3Keys keys, keys_());
  HttpRequest request{
      .method = call.method,
      .url =
          fmt::format("{}/{}{}", bucket_.Url(region), EscapePath(call.key), QueryText(call.query)),
      .headers = HeadersOf(call, bucket_.protection),
      .payload = call.payload,
      .is_repeatable = call.is_repeatable,
      .signature = HttpRequest::AwsSignature{region, keys.access_key, keys.secret_key}};
  request.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
  if (!keys.session_token.empty()) {
    request.headers.push_back("x-amz-security-token: " + keys.session_token);
  }
  Result<HttpResponse> response = http_.Send(request);
  ARROW_RETURN_NOT_OK(
      WithContext(response.status(), fmt::format("S3 at {}", SplitUri(request.url).authority)));
  return response;
}

std::string XmlText(std::string_view xml, const char* path) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  return document.first_element_by_path(path).text().get();
}

}  // namespace inlet
