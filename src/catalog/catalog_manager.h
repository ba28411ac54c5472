#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "catalog/catalog.h"
#include "catalog/secret_variables.h"
#include "storage/storage_router.h"

namespace inlet {

namespace sql {
struct Expr;
}

inline constexpr std::string_view kDefaultCatalog = "default_catalog";
inline constexpr std::string_view kDefaultDatabase = "default_database";

/// A QualifiedName is a table name with its catalog and database filled in.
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

/// A CatalogExtension is what a table format that is built on the catalogs adds to them.
class CatalogExtension {
 public:
  virtual ~CatalogExtension() = default;

  /// Returns the `type` by which CREATE CATALOG asks for this format's own catalog.
  virtual std::string type() const = 0;
  /// Connects to this format's own catalog, and changes nothing.
  virtual Result<std::shared_ptr<Catalog>> Open(
      const Properties& options, const std::string& default_database,
      const std::shared_ptr<StorageRouter>& storage) const = 0;
  /// Returns the definition to read a Hive table by, if it is a table of this format.
  virtual Result<std::optional<TableDefinition>> UnderlyingTable(const ResolvedTable& table,
                                                                 Storage& storage) const = 0;
};

/// A CatalogManager holds a session's catalogs, its temporary tables, and which database is
/// current. It is not thread-safe. Lists are sorted, and a missing catalog or database is an error
/// with the nearest name.
class CatalogManager {
 public:
  /// Starts with `default_catalog`, kept under `home`. Nothing is created until it is needed.
  /// The extensions must outlive it.
  static Result<CatalogManager> Make(const std::string& home,
                                     std::shared_ptr<StorageRouter> storage,
                                     std::vector<const CatalogExtension*> extensions = {});

  /// Returns a copy that reads the same catalogs and keeps every change in memory, changing no file
  /// and no server; so do catalogs opened with it later. A script's dry run uses it.
  CatalogManager MakeScratch() const;
  bool is_scratch() const { return is_scratch_; }
  const std::shared_ptr<StorageRouter>& storage() const { return storage_; }

  /// Connects to the catalog that the options of CREATE CATALOG describe, and registers it.
  /// Unknown options, an unreachable server and a missing default database are errors.
  Status OpenCatalog(const std::string& name, const Properties& options);
  /// Fails if the name is taken.
  Status RegisterCatalog(const std::string& name, std::shared_ptr<Catalog> catalog,
                         Properties options = {});
  /// Fails for the current catalog.
  Status UnregisterCatalog(const std::string& name);
  std::vector<std::string> ListCatalogs() const;
  bool HasCatalog(const std::string& name) const { return catalogs_.contains(name); }
  Result<std::shared_ptr<Catalog>> GetCatalog(const std::string& name) const;
  /// Returns the options that the catalog was opened with.
  Result<Properties> GetCatalogOptions(const std::string& name) const;
  /// REQUIRES: HasCatalog(name).
  std::string& catalog_comment(const std::string& name) { return catalogs_.at(name).comment; }
  Result<Database> GetDatabase(const std::string& catalog, const std::string& database) const;

  const std::string& current_catalog() const { return current_catalog_; }
  const std::string& current_database() const { return current_database_; }
  /// Makes the catalog and its default database current, unless the catalog is current already.
  Status UseCatalog(const std::string& name);
  Status UseDatabase(const std::string& catalog, const std::string& database);

  /// Completes a name of one to three parts from the current catalog and database.
  Result<QualifiedName> Qualify(const std::vector<std::string>& parts) const;
  /// Looks a table up. A temporary table comes before a stored one.
  Result<std::optional<ResolvedTable>> FindTable(const QualifiedName& name) const;
  /// GetTable is like FindTable, but a missing table is an error with the nearest name.
  Result<ResolvedTable> GetTable(const QualifiedName& name) const;
  /// Asks each extension for CatalogExtension::UnderlyingTable, and returns the first answer.
  Result<std::optional<TableDefinition>> UnderlyingTable(const ResolvedTable& table) const;
  /// Lists tables and views, temporary ones included.
  Result<std::vector<std::string>> ListTables(const std::string& catalog,
                                              const std::string& database) const;

  /// Tells `watcher` of each table that GetTable gives, here and in later copies.
  void Watch(std::function<void(const ResolvedTable&)> watcher) { watcher_ = std::move(watcher); }
  /// Makes FindTable return this table, whatever its catalog holds by then.
  void Pin(const ResolvedTable& table) { pinned_.insert_or_assign(table.name, table); }
  /// Acts as UseDatabase, without asking whether the database exists.
  void UseDatabaseUnchecked(const std::string& catalog, const std::string& database);

  /// Returns a temporary table or view, or null. It hides a stored one of the same name.
  const TableDefinition* FindTemporaryTable(const QualifiedName& name) const;
  /// Fails if there is one of that name.
  Status CreateTemporaryTable(const QualifiedName& name, TableDefinition table);
  /// Drops a temporary table or view, and returns false if there is none.
  bool DropTemporaryTable(const QualifiedName& name);

  SecretVariables& secrets() { return secrets_; }
  const SecretVariables& secrets() const { return secrets_; }

  /// The modules are `core`, which is loaded at the start, and `hive`.
  Status LoadModule(const std::string& name);
  Status UnloadModule(const std::string& name);
  /// Turns these loaded modules on, in this order, and the others off.
  Status UseModules(const std::vector<std::string>& names);
  /// Returns the modules that are on, in the order in which functions are looked up.
  const std::vector<std::string>& used_modules() const { return used_modules_; }
  const std::vector<std::string>& loaded_modules() const { return loaded_modules_; }

  /// Records that this run has created an object. A second CREATE of it is then a mistake, while a
  /// CREATE of what an earlier run left is not. A database is a name with an empty table. Case
  /// counts only where it does for the catalog.
  void MarkCreated(const QualifiedName& name);
  /// Undoes MarkCreated. For a database, it forgets the tables too.
  void ForgetCreated(const QualifiedName& name);
  bool WasCreatedInThisRun(const QualifiedName& name) const;

  /// DeclaredExpressions holds the computed columns and the watermark that this run has declared
  /// for a table, by their stored text. Unlike that text, the trees know their spans in the script.
  using DeclaredExpressions = std::map<std::string, std::shared_ptr<const sql::Expr>>;
  DeclaredExpressions& declared_expressions(const QualifiedName& name) {
    return declared_expressions_[Canonical(name)];
  }

 private:
  struct Registration {
    std::shared_ptr<Catalog> catalog;
    Properties options;
    std::string comment = {};
  };

  CatalogManager() = default;
  QualifiedName Canonical(const QualifiedName& name) const;

  std::shared_ptr<StorageRouter> storage_;
  std::vector<const CatalogExtension*> extensions_;
  bool is_scratch_ = false;
  std::map<std::string, Registration> catalogs_;
  std::string current_catalog_{kDefaultCatalog};
  std::string current_database_{kDefaultDatabase};
  std::map<QualifiedName, TableDefinition> temporary_tables_;
  std::vector<std::string> loaded_modules_{"core"};
  std::vector<std::string> used_modules_{"core"};
  SecretVariables secrets_;
  std::set<QualifiedName> created_;
  std::map<QualifiedName, DeclaredExpressions> declared_expressions_;
  std::map<QualifiedName, ResolvedTable> pinned_;
  std::function<void(const ResolvedTable&)> watcher_;
};

/// Returns the options of CREATE CATALOG.
const OptionList& CatalogOptions();

}  // namespace inlet
