#include "web/dashboard.h"

#include <fmt/ranges.h>
#include <httplib.h>

#include <algorithm>
#include <cstring>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "web/assets.h"
#include "web/metrics.h"
#include "web/sampler.h"

namespace inlet::web {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Sample, time, rows_read, lag, rows_received,
                                                  watermark_delay_millis)

namespace {

using httplib::Request;
using httplib::Response;

constexpr const char* kPlainText = "text/plain; charset=utf-8";
constexpr const char* kJsonText = "application/json";

bool IsLoopback(const std::string& host) {
  in_addr address{};
  return EqualsIgnoreCase(host, "localhost") || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

// A page from elsewhere can reach loopback by pointing its own name at it.
bool NamesLoopback(const std::string& host_header) {
  const auto named = ListenAddress::Parse(host_header);
  const auto address = named ? named : ListenAddress::Parse(host_header + ":80");
  return address && IsLoopback(address->host);
}

void Answer(Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text + "\n", kPlainText);
}

template <typename T>
std::string ToJsonArray(const std::vector<T>& items) {
  std::vector<std::string> texts;
  for (const T& item : items) texts.push_back(ToJson(item));
  return fmt::format("[{}]", fmt::join(texts, ","));
}

class HttpDashboard : public Dashboard {
 public:
  explicit HttpDashboard(const TableEnvironment& environment)
      : environment_(environment), sampler_([this] { return Statuses(); }) {}

  ~HttpDashboard() override { server_.stop(); }

  Status Listen(const ListenAddress& address) {
    Configure(IsLoopback(address.host));
    AddRoutes();
    errno = 0;
    const int port = address.port == 0 ? server_.bind_to_any_port(address.host)
                     : server_.bind_to_port(address.host, address.port) ? address.port
                                                                        : -1;
    const std::string host =
        address.host.find(':') == std::string::npos ? address.host : "[" + address.host + "]";
    if (port < 0) {
      return Error("the dashboard cannot listen on {}:{}: {}; choose another with --ui=HOST:PORT",
                   Excerpt(host), address.port, errno != 0 ? std::strerror(errno) : "unknown host");
    }
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    server_.wait_until_ready();
    LogInfo("the dashboard is at http://{}:{}/", host, port);
    if (!IsLoopback(address.host)) {
      LogNotice("the dashboard asks for no login, and shows the start of bad records");
    }
    return Status::OK();
  }

 private:
  void Configure(bool is_private) {
    // The library's default would let a second job share the port.
    server_.set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    // A connection holds a thread, so none is kept open, and a probe never waits for a browser.
    server_.new_task_queue = [] { return new httplib::ThreadPool(2, 32, /*mqr=*/64); };
    server_.set_keep_alive_max_count(1);
    server_.set_keep_alive_timeout(2);
    server_.set_read_timeout(2);
    server_.set_payload_max_length(0);
    server_.set_default_headers(
        {{"Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"},
         {"X-Content-Type-Options", "nosniff"},
         {"Cache-Control", "no-store"}});
    server_.set_pre_routing_handler([is_private](const Request& request, Response& response) {
      if (request.method != "GET" && request.method != "HEAD") {
        response.set_header("Allow", "GET, HEAD");
        Answer(response, 405, "the dashboard is read-only");
      } else if (is_private && !NamesLoopback(request.get_header_value("Host", "localhost"))) {
        Answer(response, 403, "on loopback, the dashboard answers only to localhost or 127.0.0.1");
      } else {
        return httplib::Server::HandlerResponse::Unhandled;
      }
      return httplib::Server::HandlerResponse::Handled;
    });
  }

  void AddRoutes() {
    for (const Asset& asset : Assets()) {
      server_.Get(asset.path, [&asset](const Request&, Response& response) {
        response.set_content(asset.content.data(), asset.content.size(),
                             fmt::format("{}; charset=utf-8", asset.type));
      });
    }
    server_.Get("/metrics", [this](const Request&, Response& response) {
      response.set_content(FormatMetrics(Statuses()), "text/plain; version=0.0.4; charset=utf-8");
    });
    server_.Get("/healthz", [this](const Request&, Response& response) { Probe(response, false); });
    server_.Get("/readyz", [this](const Request&, Response& response) { Probe(response, true); });
    server_.Get("/api/jobs", [this](const Request&, Response& response) {
      response.set_content(fmt::format(R"({{"version":"{}","time":{},"jobs":{}}})", Version(),
                                       NowMillis(), ToJsonArray(Statuses())),
                           kJsonText);
    });
    AddJobRoute("samples", [this](const std::string& id, const JobClient&, int64_t after) {
      return Json(sampler_.After(id, after)).dump();
    });
    AddJobRoute("commits", [](const std::string&, const JobClient& job, int64_t after) {
      return ToJsonArray(job.CommitsAfter(after));
    });
  }

  template <typename List>
  void AddJobRoute(const std::string& name, List list) {
    server_.Get("/api/jobs/:id/" + name, [this, list](const Request& request, Response& response) {
      const std::map<std::string, JobClient> jobs = Jobs();
      const auto job = jobs.find(request.path_params.at("id"));
      if (job == jobs.end()) return Answer(response, 404, "no such job; /api/jobs lists them");
      const std::optional<int64_t> after =
          request.has_param("after") ? ParseInteger(request.get_param_value("after")) : 0;
      if (!after) return Answer(response, 400, "'after' takes milliseconds since the epoch");
      response.set_content(list(job->first, job->second, *after), kJsonText);
    });
  }

  // A server that is down makes a job unready, not unhealthy: a restart would not help.
  void Probe(Response& response, bool must_be_ready) const {
    const std::vector<JobStatus> jobs = Statuses();
    if (must_be_ready && jobs.empty()) return Answer(response, 503, "no job has started yet");
    for (const JobStatus& job : jobs) {
      if (job.state == JobState::kFailed || (must_be_ready && !job.problem.empty())) {
        return Answer(response, 503, fmt::format("job {}: {}", job.name, job.problem));
      }
    }
    Answer(response, 200, "ok");
  }

  /// By id. Of a job that the shell started again, the latest run.
  std::map<std::string, JobClient> Jobs() const {
    std::map<std::string, JobClient> jobs;
    for (const JobClient& job : environment_.jobs()) jobs.insert_or_assign(job.id(), job);
    return jobs;
  }

  std::vector<JobStatus> Statuses() const {
    std::vector<JobStatus> statuses;
    for (const auto& [id, job] : Jobs()) statuses.push_back(job.status());
    std::ranges::stable_sort(statuses, {}, &JobStatus::started_time);
    return statuses;
  }

  const TableEnvironment& environment_;
  Sampler sampler_;
  httplib::Server server_;
  std::jthread thread_;
};

}  // namespace

std::optional<ListenAddress> ListenAddress::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = colon == text.npos ? "127.0.0.1" : text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const int64_t port = ParseInteger(text.substr(colon + 1)).value_or(-1);
  if (host.empty() || port < 0 || port > 65535) return std::nullopt;
  return ListenAddress{std::string(host), static_cast<int>(port)};
}

Result<std::unique_ptr<Dashboard>> Dashboard::Start(const TableEnvironment& environment,
                                                    const ListenAddress& address) {
  auto dashboard = std::make_unique<HttpDashboard>(environment);
  ARROW_RETURN_NOT_OK(dashboard->Listen(address));
  return dashboard;
}

}  // namespace inlet::web
