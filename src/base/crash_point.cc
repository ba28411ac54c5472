#include "base/crash_point.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/text.h"

namespace inlet {

void CrashPoint(std::string_view name) {
  static const char* const setting = std::getenv("INLET_CRASH_AT");
  if (setting == nullptr) return;
  static const std::vector<std::string> parts = SplitText(setting, ':');
  static std::atomic<int64_t> visits_left = ParseInteger(parts.back()).value_or(1);
  if (name == parts.front() && --visits_left == 0) std::raise(SIGKILL);
}

}  // namespace inlet
