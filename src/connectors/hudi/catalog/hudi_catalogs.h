#pragma once

#include "catalog/catalog_manager.h"

namespace inlet::hudi {

/// Returns the catalogs of `'type' = 'hudi'`, and the reading of Hive tables that stand for Hudi
/// tables.
const CatalogExtension& HudiCatalogExtension();

/// Returns the options of such a catalog, beside `type` and `default-database`.
const OptionList& HudiCatalogOptions();

}  // namespace inlet::hudi
