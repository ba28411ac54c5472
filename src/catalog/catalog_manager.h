#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "storage/storage.h"

namespace inlet {

/// A table name with its catalog and database filled in.
struct QualifiedName {
  std::string catalog;
  TableName name;

  std::string ToString() const { return catalog + "." + name.ToString(); }
  auto operator<=>(const QualifiedName&) const = default;
};

struct ResolvedTable {
  QualifiedName name;
  std::shared_ptr<Catalog> catalog;
  TableDefinition definition;
  bool is_temporary = false;
};

/// A session's catalogs, its temporary tables, and which database is current. One thread.
class CatalogManager {
 public:
  /// Starts with `default_catalog`, kept under `home`. Nothing is created until it is needed.
  static Result<CatalogManager> Make(const std::string& home, std::shared_ptr<Storage> storage);

  /// A copy that reads the same catalogs and keeps every change in memory, touching no file and
  /// no server; so do catalogs registered with it later. Scripts are rehearsed on it.
  CatalogManager MakeScratch() const;

  /// Completes a name of one to three parts from the current catalog and database.
  Result<QualifiedName> Qualify(const std::vector<std::string>& parts) const;
  /// Temporary tables come first.
  Result<std::optional<ResolvedTable>> FindTable(const QualifiedName& name) const;
  /// A missing table is an error with the nearest name.
  Result<ResolvedTable> GetTable(const QualifiedName& name) const;
};

}  // namespace inlet
