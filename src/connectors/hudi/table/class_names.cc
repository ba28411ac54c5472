#include "connectors/hudi/table/class_names.h"

#include <array>

#include "base/text.h"
#include "connectors/hudi/table/options.h"

namespace inlet::hudi {
namespace {

// In the order of the enums.
constexpr std::array<std::string_view, 3> kPayloadNames = {
    "EventTimeAvroPayload", "DefaultHoodieRecordPayload", "OverwriteWithLatestAvroPayload"};
constexpr std::array<std::string_view, 4> kGeneratorNames = {"Simple", "Complex", "Nonpartitioned",
                                                             "TimestampBased"};

}  // namespace

std::string ClassName(Payload payload) {
  return fmt::format("org.apache.hudi.common.model.{}",
                     kPayloadNames[static_cast<size_t>(payload)]);
}

std::string ClassName(KeyGenerator generator) {
  return fmt::format("org.apache.hudi.keygen.{}AvroKeyGenerator",
                     kGeneratorNames[static_cast<size_t>(generator)]);
}

std::optional<Payload> FindPayload(std::string_view class_name) {
  for (size_t index = 0; index < kPayloadNames.size(); ++index) {
    const auto payload = static_cast<Payload>(index);
    if (class_name == ClassName(payload)) return payload;
  }
  return std::nullopt;
}

std::optional<KeyGenerator> FindKeyGenerator(std::string_view class_name) {
  for (size_t index = 0; index < kGeneratorNames.size(); ++index) {
    const auto generator = static_cast<KeyGenerator>(index);
    if (class_name == ClassName(generator) ||
        class_name ==
            fmt::format("org.apache.hudi.keygen.{}KeyGenerator", kGeneratorNames[index])) {
      return generator;
    }
  }
  return std::nullopt;
}

Result<std::optional<Payload>> DeclaredPayload(const Properties& options) {
  const Properties::Entry* entry = options.FindEntry(option::kPayloadClass);
  if (entry == nullptr) {
    ARROW_ASSIGN_OR_RAISE(const auto mode, options.Find(option::kMergeMode));
    return mode == "EVENT_TIME_ORDERING" ? std::optional(Payload::kEventTime) : std::nullopt;
  }
  if (const auto payload = FindPayload(Trim(entry->value))) return payload;
  return ErrorAt(entry->value_span, "the payload class {} is not supported; use {}, {} or {}",
                 Excerpt(entry->value), ClassName(Payload::kEventTime), kPayloadNames[1],
                 kPayloadNames[2]);
}

Result<std::optional<KeyGenerator>> DeclaredKeyGenerator(const Properties& options) {
  const Properties::Entry* entry = options.FindEntry(option::kKeyGeneratorClass);
  if (entry != nullptr && !Trim(entry->value).empty()) {
    if (const auto generator = FindKeyGenerator(Trim(entry->value))) return generator;
  } else {
    entry = options.FindEntry(option::kKeyGeneratorType);
    const std::string type = entry != nullptr ? ToUpper(Trim(entry->value)) : "SIMPLE";
    // Flink's default, with which it chooses by the columns.
    if (type == "SIMPLE") return std::nullopt;
    if (type == "COMPLEX") return KeyGenerator::kComplex;
    if (type == "NON_PARTITION") return KeyGenerator::kNonpartitioned;
    if (type == "TIMESTAMP") return KeyGenerator::kTimestampBased;
  }
  return ErrorAt(entry->value_span,
                 "the key generator {} is not supported; leave the option out, and compute the key "
                 "and partition columns in SQL",
                 Excerpt(entry->value));
}

}  // namespace inlet::hudi
