#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "runtime/job_spec.h"

namespace inlet::cluster {

extern const Option<std::string> kTarget;
extern const Option<std::string> kSavepoint;

/// The user's Flink, from FLINK_HOME or the PATH.
struct FlinkHome {
  static Result<FlinkHome> Find();

  std::filesystem::path program;
  /// FLINK_CONF_DIR, or its own `conf`.
  std::filesystem::path conf_directory;
};

/// A Flink command is the call of `flink run` that submits a job.
class FlinkCommand {
 public:
  /// `own_settings` are those of Flink's configuration file, which it need not be told.
  static Result<FlinkCommand> Make(FlinkHome home, const Properties& own_settings,
                                   const Properties& settings, bool detaches);

  const std::string& target() const { return target_; }
  /// Returns whether the command lasts as long as the job, and tells how it ended.
  bool stays_attached() const { return !detaches_ && !target_.ends_with("-application"); }
  /// Returns the Java that Flink's scripts would choose.
  std::string java() const;
  /// Returns the command's words. They hold no secret, since other users can see them.
  std::vector<std::string> Words(const JobSpec& spec, const std::filesystem::path& jar) const;

 private:
  FlinkHome home_;
  std::string target_;
  std::string java_home_;
  std::optional<std::string> savepoint_;
  std::map<std::string, std::string> settings_;
  bool detaches_ = false;
};

/// Returns the innermost cause in what Flink's command has printed, without its stack.
std::string FlinkRootCause(std::string_view output);

}  // namespace inlet::cluster
