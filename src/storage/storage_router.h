#pragma once

#include <memory>
#include <string>

#include "base/options.h"
#include "storage/storage.h"

namespace inlet {

/// The storage of a session: sends each URI to the file system of its scheme, which starts at
/// its first use.
class StorageRouter : public Storage {
 public:
  static std::shared_ptr<StorageRouter> Make();

  /// Takes the session's `s3.*`, `fs.s3a.*` and `flink.hadoop.*` keys. Cheap if none changed.
  virtual void Configure(const Properties& settings) = 0;
  /// Adds a catalog's `hadoop-conf-dir`, ahead of HADOOP_CONF_DIR and HADOOP_HOME.
  virtual Status AddHadoopConfDir(const std::string& uri) = 0;
};

/// The session settings that storage reads.
const OptionList& StorageSettings();

}  // namespace inlet
