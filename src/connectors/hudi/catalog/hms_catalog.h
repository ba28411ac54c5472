#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.h"
#include "catalog/metastore/hive_site.h"

namespace inlet::hudi {

struct HmsCatalogSettings {
  HiveSite site = {};
  std::string default_database;
  /// Where new databases go; empty for the metastore's warehouse.
  std::string path;
  bool is_external = false;
};

/// Hudi's HoodieHiveCatalog: a table is a Hive table that Hive and Spark can read, with its options
/// as properties. The default database is created when it is first needed. Tables that are not
/// Hudi's are as in a Hive catalog, but cannot be created or altered.
std::shared_ptr<Catalog> MakeHmsCatalog(HmsCatalogSettings settings,
                                        std::shared_ptr<Storage> storage);

}  // namespace inlet::hudi
