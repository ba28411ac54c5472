// The Java classes by which options and hoodie.properties name a behaviour.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"

namespace inlet::hudi {

enum class Payload { kEventTime, kDefault, kOverwrite };
enum class KeyGenerator { kSimple, kComplex, kNonpartitioned, kTimestampBased };

/// In full, as Flink records it.
std::string ClassName(Payload payload);
std::string ClassName(KeyGenerator generator);

/// Returns nothing for any other class. Spark's generators count as Flink's.
std::optional<Payload> FindPayload(std::string_view class_name);
std::optional<KeyGenerator> FindKeyGenerator(std::string_view class_name);

/// Returns what a table's options ask for, if anything. Any other class is refused by name.
Result<std::optional<Payload>> DeclaredPayload(const Properties& options);
Result<std::optional<KeyGenerator>> DeclaredKeyGenerator(const Properties& options);

}  // namespace inlet::hudi
