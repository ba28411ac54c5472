// These read Java's key and trust stores. Java opens either kind of file as type JKS or PKCS12, so
// what counts is the content.
#pragma once

#include <string>

#include "base/status.h"

namespace inlet {

struct KeyStore {
  std::string path;
  std::string password;
};

/// Fails unless the password opens it as PKCS#12. For JKS, the error has the command to convert it.
Status CheckKeyStore(const KeyStore& store);

/// Returns all of the store's certificates as PEM. Fails as CheckKeyStore does.
Result<std::string> ReadCertificates(const KeyStore& store);

}  // namespace inlet
