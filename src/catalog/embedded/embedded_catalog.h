#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.h"
#include "storage/storage.h"

namespace inlet {

/// Returns a catalog that keeps databases, Hive tables and partitions in the local directory
/// `home`, with the warehouse beside them. Other tables and views last for one run. Several
/// processes may share it.
Result<std::shared_ptr<Catalog>> MakeEmbeddedCatalog(const std::string& home,
                                                     const std::string& default_database,
                                                     std::shared_ptr<Storage> storage);

/// Returns a catalog that lasts for one run. It has no warehouse, so a Hive table needs a location.
Result<std::shared_ptr<Catalog>> MakeInMemoryCatalog(const std::string& default_database,
                                                     std::shared_ptr<Storage> storage);

/// Returns a catalog that reads through to `real`, and keeps changes in memory: it changes no
/// catalog and no file. Tables get the locations that `real` would give them.
std::shared_ptr<Catalog> MakeScratchCatalog(std::shared_ptr<Catalog> real);

}  // namespace inlet
