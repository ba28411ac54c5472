#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace inlet {

/// An attempt is one try at running a job, from a start or a restart. A file's name carries the
/// job's id, the epoch and the token, so no two attempts share a name and a table shows which job
/// wrote it.
struct Attempt {
  /// The id is hexadecimal, and the same in every run of the job.
  std::string job_id;
  /// The epoch rises with each attempt.
  int64_t epoch = 0;
  /// The token is hexadecimal and unlike any other attempt's, even if the epoch's record was lost.
  std::string token;
  /// The job keeps its records here. A sink without a location may use its `staging` folder.
  std::string directory;
  /// The user has said that a file which is neither staged nor in the table was published.
  bool accepts_missing_files = false;

  /// Returns a token that holds this time. Only a job that never ends has such a token.
  static std::string MakeToken(int64_t millis);
  /// Returns the time that a token holds, or 0.
  static int64_t TimeOfToken(std::string_view token);
};

/// Returns eight random hexadecimal digits.
std::string RandomToken();

/// Returns `<location>/_inlet/<job id>`. Its `staging` folder is the sink's; the rest is the job's.
std::string JobDirectory(const std::string& location, const std::string& job_id);

}  // namespace inlet
