#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.h"
#include "catalog/metastore/hive_site.h"

namespace inlet {

/// Returns the catalog of a Hive metastore of version 1.2 to 4, which Flink, Hive and Spark can
/// share. It connects at its first use. `storage` only resolves locations: the server itself
/// creates and deletes directories.
std::shared_ptr<Catalog> MakeMetastoreCatalog(HiveSite site, const std::string& default_database,
                                              std::shared_ptr<Storage> storage);

}  // namespace inlet
