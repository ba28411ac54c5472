#include "catalog/metastore/sasl_transport.h"

#include <arpa/inet.h>

#include <utility>

#include "base/text.h"

namespace inlet {
namespace {

constexpr uint32_t kLongestLoginFrame = 1 << 20;
/// Hive's default for 'hive.metastore.server.max.message.size'.
constexpr uint32_t kLongestDataFrame = 100 << 20;

std::string OrThrow(Result<std::string> bytes) {
  if (!bytes.ok()) throw apache::thrift::transport::TTransportException(bytes.status().message());
  return std::move(*bytes);
}

}  // namespace

SaslTransport::SaslTransport(std::shared_ptr<TTransport> socket,
                             std::shared_ptr<KerberosLogin> login, std::string server_principal)
    : socket_(std::move(socket)), session_(std::move(login), std::move(server_principal)) {}

Status SaslTransport::LogIn() {
  const auto send = [this](Signal signal, std::string_view payload) {
    SendFrame(std::string(1, static_cast<char>(signal)), payload);
  };
  ARROW_ASSIGN_OR_RAISE(std::string answer, session_.Step(""));
  send(Signal::kStart, "GSSAPI");
  while (true) {
    send(session_.is_complete() ? Signal::kComplete : Signal::kOk, answer);
    Signal signal{};
    socket_->readAll(reinterpret_cast<uint8_t*>(&signal), 1);
    const std::string challenge = ReceiveFrame(kLongestLoginFrame);
    if (session_.is_complete() && signal == Signal::kComplete) return Status::OK();
    if (session_.is_complete() || signal != Signal::kOk) {
      return Error("it refused the login: {}", Excerpt(challenge, 400));
    }
    ARROW_ASSIGN_OR_RAISE(answer, session_.Step(challenge));
  }
}

uint32_t SaslTransport::read(uint8_t* data, uint32_t size) {
  while (taken_ == incoming_.size()) {
    incoming_ = OrThrow(session_.Unprotect(ReceiveFrame(kLongestDataFrame)));
    taken_ = 0;
  }
  const size_t copied = incoming_.copy(reinterpret_cast<char*>(data), size, taken_);
  taken_ += copied;
  return copied;
}

void SaslTransport::write(const uint8_t* data, uint32_t size) {
  outgoing_.append(reinterpret_cast<const char*>(data), size);
}

void SaslTransport::flush() {
  SendFrame("", OrThrow(session_.Protect(std::exchange(outgoing_, {}))));
}

void SaslTransport::SendFrame(std::string head, std::string_view payload) {
  const uint32_t length = htonl(payload.size());
  head.append(reinterpret_cast<const char*>(&length), sizeof length).append(payload);
  socket_->write(reinterpret_cast<const uint8_t*>(head.data()), head.size());
  socket_->flush();
}

std::string SaslTransport::ReceiveFrame(uint32_t limit) {
  uint32_t length = 0;
  socket_->readAll(reinterpret_cast<uint8_t*>(&length), sizeof length);
  if (ntohl(length) > limit) {
    throw apache::thrift::transport::TTransportException("its answer is too long, or is not SASL");
  }
  std::string payload(ntohl(length), '\0');
  socket_->readAll(reinterpret_cast<uint8_t*>(payload.data()), payload.size());
  return payload;
}

}  // namespace inlet
