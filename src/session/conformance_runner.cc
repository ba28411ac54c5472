// Runs the scripts of tests/conformance through the library, so that they share one process.
//
// Each line of input is {"script", "home", "settings"}. Its answer is a line {"output"}, with the
// rows as `--output jsonl` prints them, or {"error"}.
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "inlet/table_environment.h"

namespace inlet {
namespace {

arrow::Result<std::string> RunCase(const nlohmann::json& request) {
  EnvironmentSettings settings{.home = request.at("home").get<std::string>()};
  for (const auto& setting : request.at("settings").items()) {
    settings.configuration.Set(setting.key(), setting.value().get<std::string>());
  }
  ARROW_ASSIGN_OR_RAISE(const SqlScript script,
                        SqlScript::Read(request.at("script").get<std::string>()));
  ARROW_ASSIGN_OR_RAISE(TableEnvironment environment, TableEnvironment::Create(settings));
  std::string output;
  ARROW_RETURN_NOT_OK(environment.RunScripts({script}, [&](TableResult& result) {
    return result.Print(OutputFormat::kJsonLines, [&](std::string_view text) { output += text; });
  }));
  return output;
}

}  // namespace
}  // namespace inlet

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    const arrow::Result<std::string> output = inlet::RunCase(nlohmann::json::parse(line));
    nlohmann::json answer;
    answer[output.ok() ? "output" : "error"] = output.ok() ? *output : output.status().message();
    std::cout << answer.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << std::endl;
  }
}
