#pragma once

#include <memory>

#include "storage/hdfs/hdfs_cluster.h"
#include "storage/storage.h"

namespace inlet {

/// Returns the storage of one HDFS, over WebHDFS. It takes normalised URIs of that cluster.
std::shared_ptr<Storage> MakeHdfsStorage(HdfsCluster cluster);

}  // namespace inlet
