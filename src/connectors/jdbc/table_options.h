#pragma once

#include "base/options.h"

namespace inlet::jdbc::option {

extern const Option<std::string> kUrl;
extern const Option<std::string> kTableName;
extern const Option<std::string> kUsername;
extern const Option<std::string> kPassword;
extern const Option<std::string> kCompatibleMode;
extern const Option<Duration> kTimeout;
extern const Option<std::string> kAuthority;
extern const Option<std::string> kCertificate;
extern const Option<std::string> kPrivateKey;
extern const Option<std::string> kServerName;

extern const Option<std::string> kPartitionColumn;
extern const Option<int64_t> kPartitionCount;
extern const Option<int64_t> kLowerBound;
extern const Option<int64_t> kUpperBound;
extern const Option<std::string> kFilterPolicy;
extern const Option<int64_t> kLookupRetries;

extern const Option<int64_t> kSinkRetries;
extern const Option<std::string> kGuarantee;
extern const Option<std::string> kCommitTable;

/// Returns every option of the connector.
OptionList All();

}  // namespace inlet::jdbc::option
