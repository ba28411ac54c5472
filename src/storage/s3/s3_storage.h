#pragma once

#include <memory>

#include "storage/s3/s3_bucket.h"
#include "storage/storage.h"

namespace inlet {

/// One bucket. Takes normalised `s3a:` URIs of it. A directory is a prefix that some key has.
std::shared_ptr<Storage> MakeS3Storage(S3Bucket bucket);

}  // namespace inlet
