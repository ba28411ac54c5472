#pragma once

#include <string>

#include "base/options.h"
#include "catalog/catalog_manager.h"

namespace inlet {

/// A `sql-client-defaults.yaml`, which Flink's SQL client read up to 1.13.
struct ClientDefaults {
  Properties settings;
  /// The file's catalogs, modules and current database, under the file's own flattened keys.
  Properties objects;

  /// Refuses a file with tables or functions.
  static Result<ClientDefaults> Load(const std::string& path);

  /// Opens the catalogs, loads the modules, and moves to the current database.
  Status Apply(CatalogManager& catalogs) const;
};

}  // namespace inlet
