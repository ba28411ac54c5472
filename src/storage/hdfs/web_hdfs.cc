#include "storage/hdfs/web_hdfs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "security/kerberos_login.h"
#include "storage/hadoop_user.h"
#include "storage/uri.h"

namespace inlet {
namespace {

constexpr std::chrono::seconds kNameNodeTimeout{20};
/// A block usually has this many copies.
constexpr int kMaxDataNodes = 3;
/// A token lasts a day by default.
constexpr std::chrono::hours kTokenUse{1};

// Every other exception is a state that a cluster gets over: safe mode, a failover, a DataNode
// that is missing, a lease being recovered.
constexpr auto kLasting = std::to_array<std::string_view>(
    {"AccessControl", "Authorization", "IllegalArgument", "InvalidPath", "MaxDirectoryItems",
     "ParentNotDirectory", "PathComponentTooLong", "QuotaExceeded", "QuotaByStorageType",
     "Security", "Snapshot", "UnsupportedOperation"});

struct RemoteException {
  std::string name;
  std::string message;
};

RemoteException ExceptionOf(const HttpResponse& response) {
  const Json body = Json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  const auto text = [&](const std::string& field) {
    const Json::json_pointer pointer("/RemoteException/" + field);
    return body.contains(pointer) && body[pointer].is_string() ? body[pointer].get<std::string>()
                                                               : "";
  };
  const std::string message = text("message");
  return {text("exception"), Excerpt(message.substr(0, message.find('\n')), 400)};
}

// A NameNode that is starting serves its web pages before WebHDFS, so that gives a bare 404.
Status HdfsRefusal(const HttpResponse& response) {
  const auto [name, message] = ExceptionOf(response);
  if (name.empty() && response.status == 401) {
    return Error(
        "the NameNode asks for a login; set HADOOP_CONF_DIR to the directory of a core-site.xml "
        "whose 'hadoop.security.authentication' is kerberos");
  }
  if (name.empty()) {
    return TransientError("HTTP status {}, which is no answer of WebHDFS", response.status);
  }
  if (name == "FileNotFoundException") return Status::KeyError(message);
  if (name == "FileAlreadyExistsException") return Status::AlreadyExists(message);
  if (message.starts_with("Permission denied")) {
    return Error("{}; HADOOP_USER_NAME chooses the user, unless Kerberos does", message);
  }
  const auto is_named = [&](std::string_view word) { return name.find(word) != name.npos; };
  if (std::ranges::any_of(kLasting, is_named)) return Error("{}", message);
  return TransientError("{} ({})", message, Excerpt(name));
}

bool RefusesToken(const HttpResponse& response) {
  if (response.status != 401 && response.status != 403) return false;
  const auto [name, message] = ExceptionOf(response);
  return (name + message).find("InvalidToken") != std::string::npos;
}

// Why to try another NameNode, or OK if this is the active one's answer.
Status CheckActive(const Result<HttpResponse>& response, bool is_login) {
  ARROW_RETURN_NOT_OK(response);
  if (response->status < 400) return Status::OK();
  const auto [name, message] = ExceptionOf(*response);
  // Also when the KDC is down or the ticket has expired, and libcurl does not say which.
  if (name.empty() && is_login && (response->status == 401 || response->status == 403)) {
    return TransientError(
        "no Kerberos login: it needs a valid ticket, a KDC that answers, and the principal "
        "HTTP/<this host name>; KRB5_TRACE=/dev/stderr shows which is missing");
  }
  if (name.empty()) return HdfsRefusal(*response);
  const bool is_standby = name == "StandbyException" || name == "ObserverRetryOnActiveException" ||
                          message.find("in state standby") != std::string::npos ||
                          message.find("StandbyException") != std::string::npos;
  return is_standby ? TransientError("it is a standby") : Status::OK();
}

}  // namespace

WebHdfs::WebHdfs(HdfsCluster cluster) : cluster_(std::move(cluster)), user_(HadoopUser()) {}

Result<std::string> WebHdfs::Send(std::string_view action, const Call& call) {
  Result<std::string> body = Attempt(call);
  ARROW_RETURN_NOT_OK(WithContext(body.status(), fmt::format("cannot {} '{}'", action, call.uri)));
  return body;
}

Result<std::string> WebHdfs::Attempt(const Call& call) {
  std::set<std::string> tried;
  Result<std::string> body;
  for (bool may_repeat = true; may_repeat && std::ssize(tried) < kMaxDataNodes;) {
    ARROW_ASSIGN_OR_RAISE(HttpResponse response, AskAvoidingFailed(call));
    if (response.status != 307) {
      if (!response.ok()) return HdfsRefusal(response);
      if (call.payload.size > 0) return Error("the NameNode named no DataNode to write to");
      return std::move(response.body);
    }
    const std::string url = response.Header("location");
    if (!tried.emplace(SplitUri(url).authority).second) break;
    body = AskDataNode(call, url, may_repeat);
  }
  return body;
}

Result<HttpResponse> WebHdfs::AskAvoidingFailed(const Call& call) {
  const bool needs_data_node = call.operation == "OPEN" || call.operation == "CREATE";
  const std::string excluded = needs_data_node ? failed_.Exclusions() : "";
  if (excluded.empty()) return AskAsUser(call);
  Call avoiding = call;
  avoiding.options["excludedatanodes"] = excluded;
  ARROW_ASSIGN_OR_RAISE(HttpResponse response, AskAsUser(avoiding));
  if (response.status < 400 || !IsTransient(HdfsRefusal(response))) return response;
  // No other DataNode may be left, and one that failed may be back.
  failed_.Clear();
  return AskAsUser(call);
}

Result<HttpResponse> WebHdfs::AskAsUser(const Call& call) {
  if (!cluster_.uses_kerberos) return AskNameNodes(call, {{"user.name", user_}});
  ARROW_ASSIGN_OR_RAISE(std::string token, DelegationToken(/*refused=*/""));
  ARROW_ASSIGN_OR_RAISE(HttpResponse response, AskNameNodes(call, {{"delegation", token}}));
  if (!RefusesToken(response)) return response;
  ARROW_ASSIGN_OR_RAISE(token, DelegationToken(token));
  return AskNameNodes(call, {{"delegation", token}});
}

// With SPNEGO alone, the NameNode would make and keep a new token for every file.
Result<std::string> WebHdfs::DelegationToken(const std::string& refused) {
  const MutexLock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (!token_.empty() && token_ != refused && now - token_time_ < kTokenUse) return token_;
  ARROW_RETURN_NOT_OK(
      WithContext(KerberosLogin::OfProcess().Value(&login_), "HDFS needs Kerberos"));
  ARROW_ASSIGN_OR_RAISE(
      const HttpResponse response,
      AskNameNodes({.method = "GET", .operation = "GETDELEGATIONTOKEN", .uri = "/"}, {},
                   login_.get()));
  if (!response.ok()) return HdfsRefusal(response);
  const Json body = Json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  const Json::json_pointer token("/Token/urlString");
  if (!body.contains(token) || !body[token].is_string()) {
    return Error("the NameNode gives no delegation token; check 'hadoop.security.authentication'");
  }
  token_time_ = now;
  return token_ = body[token].get<std::string>();
}

Result<HttpResponse> WebHdfs::AskNameNodes(const Call& call, HttpQuery credentials,
                                           const KerberosLogin* login) {
  HttpQuery query = call.options;
  query["op"] = call.operation;
  query.merge(credentials);
  const std::string target = "/webhdfs/v1" + EscapePath(SplitUri(call.uri).path) + QueryText(query);
  std::vector<std::string> failures;
  const size_t first = active_;
  for (size_t step = 0; step < cluster_.name_nodes.size(); ++step) {
    const size_t index = (first + step) % cluster_.name_nodes.size();
    Result<HttpResponse> response = http_.Send({.method = call.method,
                                                .url = cluster_.name_nodes[index] + target,
                                                .is_repeatable = call.is_repeatable,
                                                .idle_timeout = kNameNodeTimeout,
                                                .login = login});
    const Status status = CheckActive(response, /*is_login=*/login != nullptr);
    if (status.ok()) {
      active_ = index;
      return response;
    }
    if (!IsTransient(status)) return WithContext(status, cluster_.name_nodes[index]);
    failures.push_back(fmt::format("{} ({})", cluster_.name_nodes[index], status.message()));
    // It may have been carried out.
    if (!response.ok() && !call.is_repeatable) break;
  }
  return TransientError("no active NameNode at {}; {}", fmt::join(failures, " or "),
                        cluster_.is_configured
                            ? "check that it is running, with WebHDFS enabled"
                            : "if it has another web address, or this is a name service, set "
                              "HADOOP_CONF_DIR to the directory of hdfs-site.xml");
}

Result<std::string> WebHdfs::AskDataNode(const Call& call, const std::string& url,
                                         bool& may_repeat) {
  may_repeat = false;
  const UriParts node = SplitUri(url);
  if (cluster_.name_nodes.front().starts_with("https:") && node.scheme != "https") {
    return Error(
        "the NameNode uses HTTPS, but names the DataNode at {} without it; give every node the "
        "same 'dfs.http.policy'",
        Excerpt(node.authority));
  }
  bool has_sent = false;
  const auto supply = [&](int64_t offset, char* data, size_t size) {
    has_sent = true;
    return call.payload.read(offset, data, size);
  };
  Result<HttpResponse> response = http_.Send({.method = call.method,
                                              .url = url,
                                              .headers = {"Content-Type: application/octet-stream"},
                                              .payload = {call.payload.size, supply}});
  if (IsTransient(response.status())) {
    failed_.Add(std::string(SplitAuthority(node.authority).first));
    // A DataNode that has a part of the file may wake late, and replace the good one with it.
    may_repeat = !has_sent;
    return WithContext(response.status(), "the DataNode at " + Excerpt(node.authority));
  }
  ARROW_RETURN_NOT_OK(response);
  if (RefusesToken(*response)) return TransientError("the delegation token has just expired");
  if (!response->ok()) return HdfsRefusal(*response);
  return std::move(response->body);
}

}  // namespace inlet
