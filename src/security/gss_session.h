#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "security/kerberos_login.h"

struct gss_ctx_id_struct;
struct gss_name_struct;

namespace inlet {

/// A GssSession is the client's side of SASL's GSSAPI mechanism (RFC 4752), for one connection. It
/// is not thread-safe.
class GssSession {
 public:
  GssSession(std::shared_ptr<KerberosLogin> login, std::string server_principal);
  ~GssSession();
  GssSession(const GssSession&) = delete;
  GssSession& operator=(const GssSession&) = delete;

  /// Returns the answer to the server's challenge, which is empty the first time.
  Result<std::string> Step(std::string_view challenge);
  bool is_complete() const { return is_complete_; }

  /// These add and remove the strongest protection that the server offered. Call them only once the
  /// handshake is complete.
  Result<std::string> Protect(std::string_view message);
  Result<std::string> Unprotect(std::string_view message);

 private:
  enum Layer : char { kNone = 1, kIntegrity = 2, kPrivacy = 4 };

  Result<std::string> Authenticate(std::string_view challenge);
  Result<std::string> ChooseLayer(std::string_view challenge);
  Result<std::string> Wrap(std::string_view message, bool encrypt);
  Result<std::string> Unwrap(std::string_view message);

  const std::shared_ptr<KerberosLogin> login_;
  const std::string server_principal_;
  gss_name_struct* server_ = nullptr;
  gss_ctx_id_struct* context_ = nullptr;
  bool is_authenticated_ = false;
  bool is_complete_ = false;
  Layer layer_ = kNone;
};

}  // namespace inlet
