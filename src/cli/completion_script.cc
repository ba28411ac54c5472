#include "cli/completion_script.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <map>

#include "base/text.h"

namespace inlet {
namespace {

constexpr std::string_view kCompletionTemplate = R"(# Completion of inlet, for bash and zsh.
[ -n "${{ZSH_VERSION-}}" ] && autoload -U +X bashcompinit && bashcompinit
_inlet() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case $COMP_CWORD,${{COMP_WORDS[1]}},${{COMP_WORDS[COMP_CWORD-1]}},$word in
{}
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _inlet inlet
)";

}  // namespace

std::string CompletionScript(const CLI::App& app) {
  std::vector<std::string> names = {"--help", "--version"};
  std::map<std::string, std::vector<std::string>> choices;
  std::vector<std::string> flag_cases;
  const auto offer = [](const std::string& pattern, const std::vector<std::string>& words) {
    return fmt::format("    {}) words='{}' ;;", pattern, fmt::join(words, " "));
  };
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_group().empty()) continue;
    names.push_back(command->get_name());
    std::vector<std::string> flags;
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_snames()) flags.push_back("-" + name);
      for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
      if (option->get_option_text().find('|') == std::string::npos) continue;
      choices[flags.back()] = SplitText(option->get_option_text(), '|');
    }
    flag_cases.push_back(offer(fmt::format("*,{},*,-*", command->get_name()), flags));
  }
  std::vector<std::string> cases = {offer("1,*", names)};
  for (const auto& [flag, words] : choices) cases.push_back(offer("*," + flag + ",*", words));
  cases.insert(cases.end(), flag_cases.begin(), flag_cases.end());
  return fmt::format(kCompletionTemplate, fmt::join(cases, "\n"));
}

}  // namespace inlet
