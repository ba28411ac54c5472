#pragma once

#include <thrift/transport/TVirtualTransport.h>

#include <memory>
#include <string>

#include "security/gss_session.h"

namespace inlet {

/// A SaslTransport is Thrift's SASL transport with Kerberos, which its C++ library lacks. Like any
/// transport, it throws when the connection breaks.
class SaslTransport : public apache::thrift::transport::TVirtualTransport<SaslTransport> {
 public:
  SaslTransport(std::shared_ptr<TTransport> socket, std::shared_ptr<KerberosLogin> login,
                std::string server_principal);

  /// Runs the SASL handshake. The socket must be open.
  Status LogIn();

  uint32_t read(uint8_t* data, uint32_t size);
  void write(const uint8_t* data, uint32_t size);
  void flush() override;

 private:
  enum class Signal : char { kStart = 1, kOk = 2, kBad = 3, kError = 4, kComplete = 5 };

  void SendFrame(std::string head, std::string_view payload);
  std::string ReceiveFrame(uint32_t limit);

  const std::shared_ptr<TTransport> socket_;
  GssSession session_;
  std::string outgoing_;
  std::string incoming_;
  size_t taken_ = 0;
};

}  // namespace inlet
