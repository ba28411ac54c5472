#include "security/key_store.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include <cstring>
#include <memory>

#include "base/text.h"

namespace inlet {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;

Status AskToConvert(const KeyStore& store, std::string_view problem) {
  ERR_clear_error();
  return Error(
      "{0} {1}; convert it with `keytool -importkeystore -srckeystore {0} -destkeystore store.p12 "
      "-deststoretype PKCS12` of Java 11.0.12 or later, and name store.p12",
      Excerpt(store.path, 400), problem);
}

Result<std::string> ToPem(X509* own, STACK_OF(X509) * others) {
  const Bio text(BIO_new(BIO_s_mem()), BIO_free);
  if (own != nullptr) PEM_write_bio_X509(text.get(), own);
  for (int i = 0; i < sk_X509_num(others); ++i) {
    PEM_write_bio_X509(text.get(), sk_X509_value(others, i));
  }
  char* data = nullptr;
  const long size = BIO_get_mem_data(text.get(), &data);
  if (size <= 0) return Error("it holds no certificate");
  return std::string(data, size);
}

}  // namespace

Status CheckKeyStore(const KeyStore& store) { return ReadCertificates(store).status(); }

Result<std::string> ReadCertificates(const KeyStore& store) {
  const Bio file(BIO_new_file(store.path.c_str(), "rb"), BIO_free);
  if (!file) {
    const Status error =
        Error("cannot read {}: {}", Excerpt(store.path, 400), std::strerror(errno));
    ERR_clear_error();
    return error;
  }
  const std::unique_ptr<PKCS12, decltype(&PKCS12_free)> content(d2i_PKCS12_bio(file.get(), nullptr),
                                                                PKCS12_free);
  if (!content) {
    return AskToConvert(
        store, "is not a PKCS#12 store. If it is PEM, set its type to 'PEM'. If it is JKS");
  }
  EVP_PKEY* key = nullptr;
  X509* own = nullptr;
  STACK_OF(X509)* others = nullptr;
  if (PKCS12_parse(content.get(), store.password.c_str(), &key, &own, &others) == 0) {
    if (ERR_GET_REASON(ERR_peek_last_error()) != PKCS12_R_MAC_VERIFY_FAILURE) {
      return AskToConvert(store, "is encrypted in a way that OpenSSL no longer reads");
    }
    ERR_clear_error();
    return Error("the password does not open {}", Excerpt(store.path, 400));
  }
  Result<std::string> pem = ToPem(own, others);
  EVP_PKEY_free(key);
  X509_free(own);
  sk_X509_pop_free(others, X509_free);
  return pem;
}

}  // namespace inlet
