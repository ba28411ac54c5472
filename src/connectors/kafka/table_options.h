// The options of a Kafka table.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"

namespace inlet::kafka {

/// A Flavor says which of the two connectors a table names.
enum class Flavor { kPlain, kUpsert };

extern const Option<std::string> kTopic;
extern const Option<std::string> kTopicPattern;
extern const Option<std::string> kBootstrapServers;
extern const Option<std::string> kGroupId;

extern const Option<std::string> kFormat;
extern const Option<std::string> kValueFormat;
extern const Option<std::string> kValueFieldsInclude;
extern const Option<std::string> kKeyFormat;
extern const Option<std::string> kKeyFields;
extern const Option<std::string> kKeyFieldsPrefix;

extern const Option<std::string> kStartupMode;
extern const Option<std::string> kStartupOffsets;
extern const Option<int64_t> kStartupTimestamp;
extern const Option<std::string> kBoundedMode;
extern const Option<std::string> kBoundedOffsets;
extern const Option<int64_t> kBoundedTimestamp;
extern const Option<Duration> kDiscoveryInterval;
extern const Option<std::string> kOnGap;

extern const Option<std::string> kPartitioner;
extern const Option<std::string> kDeliveryGuarantee;
extern const Option<std::string> kSemantic;
extern const Option<std::string> kTransactionalIdPrefix;

OptionList TableOptions(Flavor flavor);

/// Returns the options with the keys of Flink 1.10 (`connector.topic`) under today's names. Fails
/// at a key that neither the connector nor one of the table's formats owns.
Result<Properties> CheckTableOptions(const Properties& written, Flavor flavor);

/// Returns what the keys of a format's own options start with: `json.`, `value.json.`.
std::string FormatPrefix(const Option<std::string>& format_option, const std::string& format);

/// Returns the items of a list with semicolons between them; none if the option is not set.
Result<std::vector<std::string>> GetList(const Properties& options,
                                         const Option<std::string>& option);

}  // namespace inlet::kafka
