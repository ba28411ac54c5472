#include "inlet/configuration.h"

#include "session/api/configuration_content.h"
#include "session/config_file.h"
#include "session/settings.h"

namespace inlet {

Configuration::Configuration() : content_(std::make_unique<Content>()) {}

Configuration::Configuration(const Configuration& other)
    : content_(std::make_unique<Content>(*other.content_)) {}

Configuration& Configuration::operator=(const Configuration& other) {
  *content_ = *other.content_;
  return *this;
}

Configuration::~Configuration() = default;

Configuration& Configuration::Set(const std::string& key, const std::string& value) {
  content_->settings.Set(CanonicalKey(key), value);
  return *this;
}

std::optional<std::string> Configuration::Get(const std::string& key) const {
  return content_->settings.GetText(CanonicalKey(key));
}

Status Configuration::Load(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const Properties loaded, LoadConfigFile(path));
  content_->settings.Merge(WithCanonicalKeys(loaded));
  return Status::OK();
}

Status Configuration::LoadClientDefaults(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const ClientDefaults defaults, ClientDefaults::Load(path));
  content_->settings.Merge(WithCanonicalKeys(defaults.settings));
  content_->client_defaults.push_back(defaults);
  return Status::OK();
}

StreamExecutionEnvironment StreamExecutionEnvironment::GetExecutionEnvironment(
    Configuration configuration) {
  StreamExecutionEnvironment environment;
  environment.configuration_ = configuration;
  return environment;
}

StreamExecutionEnvironment& StreamExecutionEnvironment::SetParallelism(int parallelism) {
  configuration_.Set("parallelism.default", std::to_string(parallelism));
  return *this;
}

StreamExecutionEnvironment& StreamExecutionEnvironment::EnableCheckpointing(Duration interval) {
  configuration_.Set("execution.checkpointing.interval", std::to_string(interval.count()));
  return *this;
}

StreamExecutionEnvironment& StreamExecutionEnvironment::SetCheckpointStorage(
    const std::string& directory) {
  configuration_.Set("execution.checkpointing.dir", directory);
  return *this;
}

EnvironmentSettings EnvironmentSettings::InStreamingMode() {
  return {.configuration = Configuration().Set("execution.runtime-mode", "streaming")};
}

EnvironmentSettings EnvironmentSettings::InBatchMode() {
  return {.configuration = Configuration().Set("execution.runtime-mode", "batch")};
}

}  // namespace inlet
