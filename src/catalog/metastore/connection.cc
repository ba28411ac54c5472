#include "catalog/metastore/connection.h"

#include <Metastore.h>
#include <fmt/ranges.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"
#include "catalog/metastore/sasl_transport.h"
#include "storage/hadoop_user.h"

namespace inlet {
namespace {

namespace thrift = apache::thrift;
using namespace std::chrono_literals;
using thrift::transport::TTransportException;

// For one metastore to accept and answer, and for all of them together.
constexpr Duration kConnectTimeout = 10s;
constexpr Duration kConnectBudget = 20s;
constexpr Duration kRepeatableTimeout = 25s;
// Dropping a large table takes long. This is Hive's default for every call.
constexpr Duration kOnceTimeout = 600s;
constexpr int kMaxItems = 16 << 20;

int ToMillis(Duration duration) {
  return static_cast<int>(std::min<int64_t>(duration.count(), std::numeric_limits<int>::max()));
}

// The server reports trouble with its own database or with HDFS only in words.
Status Refusal(std::string_view message) {
  constexpr auto kPassing = std::to_array<std::string_view>(
      {"ConnectException", "EOFException", "JDODataStoreException", "JDOFatalDataStoreException",
       "RetriableException", "SafeModeException", "SocketTimeoutException", "StandbyException",
       "SQLTransient"});
  const auto is_in = [&](std::string_view word) { return message.find(word) != message.npos; };
  const Status error = Error("{}", Excerpt(message.substr(0, message.find("\n\tat ")), 600));
  const bool is_permanent = is_in("Data too long") || is_in("truncation") || is_in("too long for");
  return std::ranges::any_of(kPassing, is_in) && !is_permanent ? MarkTransient(error) : error;
}

// A broken connection gives an IOError, and nothing else does.
Status Catch(const std::function<void()>& call, Duration timeout) {
  try {
    call();
    return Status::OK();
  } catch (const hms::Missing& error) {
    return Status::KeyError(Excerpt(error.message));
  } catch (const hms::Exists& error) {
    return Status::AlreadyExists(Excerpt(error.message));
  } catch (const hms::Refused& error) {
    return Refusal(error.message);
  } catch (const thrift::TApplicationException& error) {
    if (error.getType() != thrift::TApplicationException::UNKNOWN_METHOD) {
      return Refusal(error.what());
    }
    return Status::NotImplemented(error.what());
  } catch (const TTransportException& error) {
    if (error.getType() == TTransportException::TIMED_OUT) {
      return TransientError("no answer in {}", FormatDuration(timeout));
    }
    if (error.getType() == TTransportException::END_OF_FILE) {
      return TransientError("it closed the connection");
    }
    const std::string_view text = error.what();
    return TransientError("{}", Trim(text.substr(text.rfind(':') + 1)));
  } catch (const std::exception& error) {
    return TransientError("its answer is not a metastore's ({})", error.what());
  }
}

std::shared_ptr<thrift::protocol::TProtocol> MakeProtocol(
    const HiveSite& site, const std::shared_ptr<thrift::transport::TTransport>& socket,
    const std::shared_ptr<SaslTransport>& sasl) {
  std::shared_ptr<thrift::transport::TTransport> transport;
  if (sasl) {
    transport = sasl;
  } else if (site.is_framed) {
    transport = std::make_shared<thrift::transport::TFramedTransport>(socket);
  } else {
    transport = std::make_shared<thrift::transport::TBufferedTransport>(socket, 64 << 10);
  }
  if (site.is_compact) {
    return std::make_shared<thrift::protocol::TCompactProtocol>(transport, kMaxItems, kMaxItems);
  }
  return std::make_shared<thrift::protocol::TBinaryProtocol>(
      transport, kMaxItems, kMaxItems, /*strict_read=*/true, /*strict_write=*/true);
}

std::string PrincipalAt(const HiveSite& site, const HiveSite::Address& address) {
  constexpr std::string_view kHost = "_HOST";
  std::string principal = site.kerberos_principal;
  const size_t at = principal.find(kHost);
  return at == principal.npos ? principal
                              : principal.replace(at, kHost.size(), ToLower(address.host));
}

}  // namespace

struct MetastoreConnection::Link {
  Link(const HiveSite& site, const HiveSite::Address& address,
       const std::shared_ptr<KerberosLogin>& login)
      : socket(std::make_shared<thrift::transport::TSocket>(address.host, address.port)),
        sasl(login ? std::make_shared<SaslTransport>(socket, login, PrincipalAt(site, address))
                   : nullptr),
        client(MakeProtocol(site, socket, sasl)) {}

  std::shared_ptr<thrift::transport::TSocket> socket;
  std::shared_ptr<SaslTransport> sasl;
  hms::MetastoreClient client;
};

MetastoreConnection::MetastoreConnection(HiveSite site) : site_(std::move(site)) {
  // Thrift prints the errors that it also throws.
  static std::once_flag once;
  std::call_once(once, [] { thrift::GlobalOutput.setOutputFunction([](const char*) {}); });
}

MetastoreConnection::~MetastoreConnection() = default;

Status MetastoreConnection::Repeatable(std::string_view action, const Call& call) {
  const MutexLock lock(mutex_);
  const Duration timeout = site_.socket_timeout.value_or(kRepeatableTimeout);
  Status status;
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (!link_) ARROW_RETURN_NOT_OK(Connect());
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    status = Invoke(call, timeout);
    if (link_ || std::chrono::steady_clock::now() >= deadline) break;
  }
  return WithContext(status, fmt::format("cannot {}", action));
}

Status MetastoreConnection::Once(std::string_view action, const Call& call) {
  const MutexLock lock(mutex_);
  ARROW_RETURN_NOT_OK(Connect());
  return WithContext(Invoke(call, site_.socket_timeout.value_or(kOnceTimeout)),
                     fmt::format("cannot {}", action));
}

Status MetastoreConnection::Connect() {
  const auto& addresses = site_.addresses;
  const Duration timeout = std::min({kConnectTimeout, kConnectBudget / std::ssize(addresses),
                                     site_.socket_timeout.value_or(kConnectTimeout)});
  if (!site_.kerberos_principal.empty()) {
    ARROW_RETURN_NOT_OK(WithContext(KerberosLogin::OfProcess().Value(&login_),
                                    "the Hive metastore needs Kerberos"));
  }
  std::vector<std::string> failures;
  for (size_t tried = 0; tried < addresses.size(); ++tried) {
    const Status status = ConnectTo(addresses[current_], timeout);
    if (!IsTransient(status)) return status;
    failures.push_back(fmt::format("{} ({})", addresses[current_].ToString(), status.message()));
    current_ = (current_ + 1) % addresses.size();
  }
  // One that wants SASL answers a plain call with a SASL error.
  const bool may_want_login =
      !login_ && failures.back().find("not a metastore") != std::string::npos;
  return TransientError(
      "cannot reach the Hive metastore at {}; check that it is running, and {}{}",
      fmt::join(failures, " or "), site_.addresses_origin,
      may_want_login ? "; if it uses Kerberos, set 'hive.metastore.sasl.enabled'" : "");
}

Status MetastoreConnection::ConnectTo(const HiveSite::Address& address, Duration timeout) {
  link_.reset();
  auto link = std::make_unique<Link>(site_, address, login_);
  Status logged_in;
  const auto greet = [&] {
    link->socket->setConnTimeout(ToMillis(timeout / 2));
    link->socket->setSendTimeout(ToMillis(timeout));
    link->socket->setRecvTimeout(ToMillis(timeout));
    link->socket->open();
    std::vector<std::string> ignored;
    if (link->sasl) {
      logged_in = link->sasl->LogIn();
    } else if (site_.sends_user) {
      link->client.set_ugi(ignored, HadoopUser(), {});
    } else {
      link->client.get_all_databases(ignored);
    }
  };
  // Any answer shows that it is alive, and Hive's own client carries on after a refusal.
  if (const Status status = Catch(greet, timeout); status.IsIOError()) return status;
  if (IsTransient(logged_in)) return logged_in;
  if (!logged_in.ok()) {
    return Error(
        "cannot log in to the Hive metastore at {}, whose principal is taken to be {}: {}; check "
        "'hive.metastore.kerberos.principal'",
        address.ToString(), Excerpt(PrincipalAt(site_, address)), logged_in.message());
  }
  link_ = std::move(link);
  return Status::OK();
}

Status MetastoreConnection::Invoke(const Call& call, Duration timeout) {
  link_->socket->setSendTimeout(ToMillis(timeout));
  link_->socket->setRecvTimeout(ToMillis(timeout));
  const Status status = Catch([&]() REQUIRES(mutex_) { call(link_->client); }, timeout);
  const std::string server = "the Hive metastore at " + site_.addresses[current_].ToString();
  if (status.IsIOError()) {
    link_.reset();
    current_ = (current_ + 1) % site_.addresses.size();
  }
  return WithContext(status, server);
}

}  // namespace inlet
