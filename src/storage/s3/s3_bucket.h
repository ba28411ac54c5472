#pragma once

#include <optional>
#include <string>

#include "base/options.h"
#include "storage/s3/s3_protection.h"

namespace inlet {

struct S3Keys {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
};

/// An S3Bucket says how to reach one bucket.
struct S3Bucket {
  std::string name;
  std::string scheme;
  /// The endpoint is a host and perhaps a port. It is empty for Amazon's, which depends on the
  /// region.
  std::string endpoint;
  std::string region;
  bool is_path_style = false;
  /// Without keys here, they are looked up as AWS's tools do.
  std::optional<S3Keys> keys;
  S3Protection protection;
  int64_t upload_part_size = 0;
  int64_t copy_part_size = 0;

  /// Returns the bucket's URL, with no final slash, if it is in that region.
  std::string Url(const std::string& in_region) const;
};

/// Reads `hadoop`'s `fs.s3a.*` keys, and over them the session's. Asks no server.
Result<S3Bucket> FindS3Bucket(const Properties& hadoop, const Properties& session,
                              const std::string& name);

/// Returns whether a bucket or a region can have this name, which is then safe to put in a URL.
bool IsPlainName(std::string_view name);

const OptionList& S3Settings();

}  // namespace inlet
