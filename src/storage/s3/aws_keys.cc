#include "storage/s3/aws_keys.h"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>

#include <atomic>
#include <memory>

namespace inlet {
namespace {

// The SDK counts its starts, and stops with the last user.
class AwsSdk {
 public:
  AwsSdk() {
    // Both libraries have other users in this process.
    options_.httpOptions.initAndCleanupCurl = false;
    options_.cryptoOptions.initAndCleanupOpenSSL = false;
    Aws::InitAPI(options_);
  }
  ~AwsSdk() { Aws::ShutdownAPI(options_); }
  AwsSdk(const AwsSdk&) = delete;
  AwsSdk& operator=(const AwsSdk&) = delete;

 private:
  Aws::SDKOptions options_;
};

class AwsKeys {
 public:
  Result<S3Keys> Get() {
    const Aws::Auth::AWSCredentials found = chain_.GetAWSCredentials();
    if (!found.IsEmpty()) {
      had_keys_ = true;
      return S3Keys{found.GetAWSAccessKeyId(), found.GetAWSSecretKey(), found.GetSessionToken()};
    }
    if (had_keys_) return TransientError("the keys for S3 could not be renewed");
    return Error(
        "there are no keys for S3; set 's3.access-key' and 's3.secret-key', or AWS_ACCESS_KEY_ID "
        "and AWS_SECRET_ACCESS_KEY");
  }

 private:
  AwsSdk sdk_;
  Aws::Auth::DefaultAWSCredentialsProviderChain chain_;
  std::atomic<bool> had_keys_ = false;
};

}  // namespace

S3KeySource MakeAwsKeySource() {
  return [keys = std::make_shared<AwsKeys>()] { return keys->Get(); };
}

}  // namespace inlet
