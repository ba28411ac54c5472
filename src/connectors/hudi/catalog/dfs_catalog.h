#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.h"
#include "storage/storage.h"

namespace inlet::hudi {

/// Hudi's HoodieCatalog: a database is a folder of `path`, a table is a folder of that, and its
/// options are in `.hoodie/.aux/table_option.properties`. New tables get the `defaults` that they
/// do not set. The default database exists even while its folder does not.
std::shared_ptr<Catalog> MakeDfsCatalog(std::string path, std::string default_database,
                                        Properties defaults, std::shared_ptr<Storage> storage);

}  // namespace inlet::hudi
