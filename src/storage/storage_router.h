#pragma once

#include <memory>
#include <string>

#include "base/options.h"
#include "storage/storage.h"

namespace inlet {

/// A StorageRouter is the storage of a session. It sends each URI to the file system of its scheme,
/// whose client is made at its first use.
class StorageRouter : public Storage {
 public:
  static std::shared_ptr<StorageRouter> Make();

  /// Applies the session's `s3.*`, `fs.s3a.*` and `flink.hadoop.*` keys. It is cheap if none
  /// changed.
  virtual void Configure(const Properties& settings) = 0;
  /// Adds a catalog's `hadoop-conf-dir`, ahead of HADOOP_CONF_DIR and HADOOP_HOME.
  virtual Status AddHadoopConfDir(const std::string& uri) = 0;
};

/// Returns the session settings that storage reads.
const OptionList& StorageSettings();

}  // namespace inlet
