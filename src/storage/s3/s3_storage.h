#pragma once

#include <memory>

#include "storage/s3/s3_bucket.h"
#include "storage/storage.h"

namespace inlet {

/// Returns the storage of one bucket, which takes its normalised `s3a:` URIs. A directory is a
/// prefix that some key has.
std::shared_ptr<Storage> MakeS3Storage(S3Bucket bucket);

}  // namespace inlet
