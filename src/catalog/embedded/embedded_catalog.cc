#include "catalog/embedded/embedded_catalog.h"

#include "base/text.h"
#include "catalog/embedded/store_catalog.h"
#include "storage/uri.h"

namespace inlet {
namespace {

class EmbeddedCatalog : public StoreCatalog {
 public:
  /// `warehouse` is empty if there is none.
  EmbeddedCatalog(std::unique_ptr<CatalogStore> store, const std::shared_ptr<Storage>& storage,
                  std::string default_database, std::string warehouse)
      : StoreCatalog(std::move(store), storage),
        storage_(storage),
        default_database_(std::move(default_database)),
        warehouse_(std::move(warehouse)) {}

  std::string default_database() const override { return default_database_; }

  Result<std::string> ResolveLocation(const std::string& path_or_uri) override {
    return storage_->Resolve(path_or_uri);
  }

  Result<std::string> DefaultDatabaseLocation(const std::string& name) override {
    return warehouse_.empty() ? "" : JoinUri(warehouse_, name + ".db");
  }

  Result<std::string> DefaultTableLocation(const Database& database,
                                           const std::string& table) override {
    if (database.location.empty()) {
      return Error("this catalog has no warehouse; give the Hive table '{}' a LOCATION", table);
    }
    return JoinUri(database.location, ToLower(table));
  }

 private:
  const std::shared_ptr<Storage> storage_;
  const std::string default_database_;
  const std::string warehouse_;
};

class ScratchCatalog : public StoreCatalog {
 public:
  explicit ScratchCatalog(const std::shared_ptr<Catalog>& real)
      : StoreCatalog(MakeMemoryStore(real), /*files=*/nullptr), real_(real) {}

  std::string default_database() const override { return real_->default_database(); }
  std::string default_partition_name() const override { return real_->default_partition_name(); }
  bool ignores_case() const override { return real_->ignores_case(); }
  const HiveSite* metastore() const override { return real_->metastore(); }

  Result<std::string> ResolveLocation(const std::string& path_or_uri) override {
    return real_->ResolveLocation(path_or_uri);
  }
  Result<std::string> DefaultDatabaseLocation(const std::string& name) override {
    return real_->DefaultDatabaseLocation(name);
  }
  Result<std::string> DefaultTableLocation(const Database& database,
                                           const std::string& table) override {
    return real_->DefaultTableLocation(database, table);
  }
  Result<TableDefinition> CompleteTable(const Database& database, const std::string& name,
                                        TableDefinition table) override {
    return real_->CompleteTable(database, name, std::move(table));
  }
  Status CheckChange(const TableName& name, const TableDefinition& from,
                     const TableDefinition& to) override {
    return real_->CheckChange(name, from, to);
  }

 private:
  const std::shared_ptr<Catalog> real_;
};

}  // namespace

Result<std::shared_ptr<Catalog>> MakeEmbeddedCatalog(const std::string& home,
                                                     const std::string& default_database,
                                                     std::shared_ptr<Storage> storage) {
  ARROW_ASSIGN_OR_RAISE(const std::string uri, NormalizeUri(home));
  if (SplitUri(uri).scheme != "file") return Error("the home '{}' must be a local directory", uri);
  const std::string warehouse = JoinUri(uri, "warehouse");
  auto store = MakeSqliteStore(
      uri, {.name = default_database, .location = JoinUri(warehouse, default_database + ".db")});
  return std::make_shared<EmbeddedCatalog>(std::move(store), storage, default_database, warehouse);
}

Result<std::shared_ptr<Catalog>> MakeInMemoryCatalog(const std::string& default_database,
                                                     std::shared_ptr<Storage> storage) {
  auto store = MakeMemoryStore();
  ARROW_RETURN_NOT_OK(store->PutDatabase({.name = default_database}));
  return std::make_shared<EmbeddedCatalog>(std::move(store), storage, default_database, "");
}

std::shared_ptr<Catalog> MakeScratchCatalog(std::shared_ptr<Catalog> real) {
  return std::make_shared<ScratchCatalog>(real);
}

}  // namespace inlet
