#pragma once

#include <functional>

#include "storage/s3/s3_bucket.h"

namespace inlet {

/// An S3KeySource returns keys that are valid now. It is thread-safe.
using S3KeySource = std::function<Result<S3Keys>()>;

/// Starts the AWS SDK to look where AWS's tools do: the environment, the profile, a web identity,
/// the container's or the machine's role.
S3KeySource MakeAwsKeySource();

}  // namespace inlet
