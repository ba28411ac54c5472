#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace inlet {

/// S3Protection holds the request headers by which S3 encrypts objects and grants access to them,
/// as `Name: value`.
struct S3Protection {
  /// These go with a request that creates an object, or starts an upload in parts.
  std::vector<std::string> creation;
  /// These give the user's own key (SSE-C), and go with a request that reads or writes content.
  std::vector<std::string> customer_key;
  /// A service that has encrypted an object answers with this header. It is "" without encryption.
  std::string confirmation;
};

/// Reads a bucket's settings, each under its usual name. A setting that asks for another identity,
/// route or kind of encryption is refused, since files would be written without it.
Result<S3Protection> ReadS3Protection(const Properties& settings);

const OptionList& S3ProtectionSettings();

}  // namespace inlet
