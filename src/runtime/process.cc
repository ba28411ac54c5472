#include "runtime/process.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <optional>

#include "base/text.h"

namespace inlet {
namespace {

std::string FirstLine(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

struct ProcessStat {
  std::string state;
  std::string start_time;
};

// Fields 3 and 22 of proc_pid_stat(5). They follow the command's name, which may hold spaces.
std::optional<ProcessStat> ReadStat(int64_t pid) {
  const std::string line = FirstLine(fmt::format("/proc/{}/stat", pid));
  const std::vector<std::string> fields = SplitText(Trim(line.substr(line.rfind(')') + 1)), ' ');
  if (fields.size() < 20) return std::nullopt;
  return ProcessStat{fields[0], fields[19]};
}

}  // namespace

ProcessId ProcessId::Self() {
  std::error_code ignored;
  return {.host = FirstLine("/proc/sys/kernel/hostname"),
          .pid_space = FirstLine("/proc/sys/kernel/random/boot_id") + " " +
                       std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string(),
          .pid = getpid(),
          .start_time = ReadStat(getpid()).value_or(ProcessStat{}).start_time};
}

ProcessId::Liveness ProcessId::Probe() const {
  static const ProcessId self = Self();
  if (host != self.host || pid_space != self.pid_space || pid <= 0) return Liveness::kElsewhere;
  const std::optional<ProcessStat> stat = ReadStat(pid);
  if (!stat) {
    // /proc may hide other users' processes.
    const bool gone = kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH;
    return gone ? Liveness::kDead : Liveness::kElsewhere;
  }
  if (stat->start_time != start_time || stat->state == "Z") return Liveness::kDead;
  return EqualsIgnoreCase(stat->state, "T") ? Liveness::kSuspended : Liveness::kRunning;
}

std::string ProcessId::ToString() const { return fmt::format("process {} on {}", pid, host); }

void to_json(Json& json, const ProcessId& id) {
  json = {{"host", id.host},
          {"pid_space", id.pid_space},
          {"pid", id.pid},
          {"start_time", id.start_time}};
}

void from_json(const Json& json, ProcessId& id) {
  id = {json.at("host"), json.at("pid_space"), json.at("pid"), json.at("start_time")};
}

}  // namespace inlet
