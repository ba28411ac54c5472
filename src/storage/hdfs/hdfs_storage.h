#pragma once

#include <memory>

#include "storage/hdfs/hdfs_cluster.h"
#include "storage/storage.h"

namespace inlet {

/// One HDFS, over WebHDFS. Takes normalised URIs of that cluster.
std::shared_ptr<Storage> MakeHdfsStorage(HdfsCluster cluster);

}  // namespace inlet
