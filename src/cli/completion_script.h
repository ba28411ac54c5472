#pragma once

#include <string>

namespace CLI {
class App;
}

namespace inlet {

/// Returns a script that completes the application's commands, flags and their choices, in bash and
/// zsh.
std::string CompletionScript(const CLI::App& app);

}  // namespace inlet
