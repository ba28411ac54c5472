#include "security/gss_session.h"

#include <gssapi/gssapi_krb5.h>

#include "base/text.h"

namespace inlet {
namespace {

gss_buffer_desc Borrow(std::string_view bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};
}

std::string Take(gss_buffer_desc& buffer) {
  std::string bytes(static_cast<const char*>(buffer.value), buffer.length);
  OM_uint32 ignored = 0;
  gss_release_buffer(&ignored, &buffer);
  return bytes;
}

Status CheckGss(OM_uint32 major, OM_uint32 minor) {
  if (!GSS_ERROR(major)) return Status::OK();
  OM_uint32 ignored = 0;
  OM_uint32 more = 0;
  gss_buffer_desc text{};
  gss_display_status(&ignored, minor != 0 ? minor : major,
                     minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more, &text);
  const Status error = Error("{}", Excerpt(Take(text), 400));
  // Any other failure may pass once the KDC is back, or the ticket is renewed.
  const bool lasts = static_cast<krb5_error_code>(minor) == KRB5KDC_ERR_S_PRINCIPAL_UNKNOWN;
  return lasts ? error : MarkTransient(error);
}

}  // namespace

GssSession::GssSession(std::shared_ptr<KerberosLogin> login, std::string server_principal)
    : login_(std::move(login)), server_principal_(std::move(server_principal)) {}

GssSession::~GssSession() {
  OM_uint32 ignored = 0;
  if (context_ != nullptr) gss_delete_sec_context(&ignored, &context_, GSS_C_NO_BUFFER);
  if (server_ != nullptr) gss_release_name(&ignored, &server_);
}

Result<std::string> GssSession::Step(std::string_view challenge) {
  return is_authenticated_ ? ChooseLayer(challenge) : Authenticate(challenge);
}

Result<std::string> GssSession::Authenticate(std::string_view challenge) {
  OM_uint32 minor = 0;
  if (server_ == nullptr) {
    gss_buffer_desc name = Borrow(server_principal_);
    const OM_uint32 major = gss_import_name(&minor, &name, GSS_KRB5_NT_PRINCIPAL_NAME, &server_);
    ARROW_RETURN_NOT_OK(CheckGss(major, minor));
  }
  constexpr OM_uint32 kWanted =
      GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG;
  gss_buffer_desc input = Borrow(challenge);
  gss_buffer_desc output{};
  login_->UseOnThisThread();
  const OM_uint32 major = gss_init_sec_context(
      &minor, GSS_C_NO_CREDENTIAL, &context_, server_, gss_mech_krb5, kWanted, /*time_req=*/0,
      GSS_C_NO_CHANNEL_BINDINGS, &input, nullptr, &output, nullptr, nullptr);
  std::string token = Take(output);
  ARROW_RETURN_NOT_OK(CheckGss(major, minor));
  is_authenticated_ = major == GSS_S_COMPLETE;
  return token;
}

// Each side sends a byte of layers, and three with the longest message that it takes.
Result<std::string> GssSession::ChooseLayer(std::string_view challenge) {
  ARROW_ASSIGN_OR_RAISE(const std::string offer, Unwrap(challenge));
  if (offer.size() != 4) return Error("the server's offer of protection is malformed");
  layer_ = (offer[0] & kPrivacy) != 0     ? kPrivacy
           : (offer[0] & kIntegrity) != 0 ? kIntegrity
                                          : kNone;
  is_complete_ = true;
  return Wrap(static_cast<char>(layer_) + std::string(3, layer_ == kNone ? '\0' : '\xFF'),
              /*encrypt=*/false);
}

Result<std::string> GssSession::Protect(std::string_view message) {
  return layer_ == kNone ? std::string(message) : Wrap(message, layer_ == kPrivacy);
}

Result<std::string> GssSession::Unprotect(std::string_view message) {
  return layer_ == kNone ? std::string(message) : Unwrap(message);
}

Result<std::string> GssSession::Wrap(std::string_view message, bool encrypt) {
  OM_uint32 minor = 0;
  gss_buffer_desc input = Borrow(message);
  gss_buffer_desc output{};
  const OM_uint32 major =
      gss_wrap(&minor, context_, encrypt ? 1 : 0, GSS_C_QOP_DEFAULT, &input, nullptr, &output);
  ARROW_RETURN_NOT_OK(CheckGss(major, minor));
  return Take(output);
}

Result<std::string> GssSession::Unwrap(std::string_view message) {
  OM_uint32 minor = 0;
  gss_buffer_desc input = Borrow(message);
  gss_buffer_desc output{};
  const OM_uint32 major = gss_unwrap(&minor, context_, &input, &output, nullptr, nullptr);
  std::string bytes = Take(output);
  ARROW_RETURN_NOT_OK(CheckGss(major, minor));
  if (major != GSS_S_COMPLETE) return TransientError("a protected message came out of order");
  return bytes;
}

}  // namespace inlet
