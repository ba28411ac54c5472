#pragma once

#include <arrow/status.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "inlet/cluster.h"

namespace inlet {

/// Settings under Flink's keys, and Inlet's own, which start with `inlet.`.
class Configuration {
 public:
  Configuration();
  Configuration(const Configuration& other);
  Configuration& operator=(const Configuration& other);
  ~Configuration();

  /// Keys and values are checked when an environment takes them.
  Configuration& Set(const std::string& key, const std::string& value);
  std::optional<std::string> Get(const std::string& key) const;
  /// Adds a `flink-conf.yaml` or a `config.yaml`, or the one that a directory holds.
  arrow::Status Load(const std::string& path);
  /// Adds the settings of a `sql-client-defaults.yaml`. An environment made with this
  /// configuration also starts with that file's catalogs and modules.
  arrow::Status LoadClientDefaults(const std::string& path);

 private:
  friend class TableEnvironment;
  struct Content;
  std::unique_ptr<Content> content_;
};

/// The settings that a Flink program makes on its execution environment.
class StreamExecutionEnvironment {
 public:
  static StreamExecutionEnvironment GetExecutionEnvironment(Configuration configuration = {});

  StreamExecutionEnvironment& SetParallelism(int parallelism);
  StreamExecutionEnvironment& EnableCheckpointing(std::chrono::milliseconds interval);
  StreamExecutionEnvironment& SetCheckpointStorage(const std::string& directory);

  const Configuration& configuration() const { return configuration_; }

 private:
  Configuration configuration_;
};

/// What is fixed for the life of a TableEnvironment.
struct EnvironmentSettings {
  static EnvironmentSettings InStreamingMode();
  static EnvironmentSettings InBatchMode();

  Configuration configuration;
  /// The embedded catalog, its warehouse and the list of jobs. Empty means INLET_HOME, else
  /// `.inlet`.
  std::string home;
  /// Jobs read what their sources hold now, commit, and end.
  bool catch_up = false;
  /// Jobs start over instead of resuming.
  bool fresh = false;
  /// A query that has no position starts from its startup mode, even where that may double rows.
  /// With `fresh`, all do.
  bool append = false;
  /// A query that may be an edit of a stored one goes on from that one's position.
  bool resume = false;
  /// If set, INSERTs run on the Flink cluster that `execution.target` names.
  std::optional<ClusterSettings> cluster = {};
  /// State that no longer fits the script, or whose files are damaged, starts empty.
  bool discard_state = false;
  /// Jobs catch up, and then end their input for good: every window fires, and every partition
  /// commits.
  bool drain = false;
};

}  // namespace inlet
