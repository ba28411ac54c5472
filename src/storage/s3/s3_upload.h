#pragma once

#include <string>

#include "storage/s3/s3_client.h"

namespace inlet {

/// Each makes the object at `key` appear whole or not at all, in parts if it is large.
Status UploadObject(S3Client& client, const std::string& key, const Payload& content);
Status CopyObject(S3Client& client, const std::string& from, int64_t size, const std::string& key);

}  // namespace inlet
