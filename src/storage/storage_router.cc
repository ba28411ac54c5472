#include "storage/storage_router.h"

#include "storage/local_storage.h"
#include "storage/remote/remote_systems.h"
#include "storage/uri.h"

namespace inlet {
namespace {

class Router : public StorageRouter {
 public:
  void Configure(const Properties& settings) override { remote_.Configure(settings); }

  Status AddHadoopConfDir(const std::string& uri) override {
    return remote_.AddHadoopConfDir(*this, uri);
  }

  Result<std::string> Resolve(const std::string& path_or_uri) override {
    ARROW_ASSIGN_OR_RAISE(std::string uri, NormalizeUri(path_or_uri));
    if (uri.starts_with("hdfs:")) return remote_.ResolveHdfs(uri);
    return uri;
  }

  Result<std::optional<FileInfo>> Stat(const std::string& uri) override {
    ARROW_ASSIGN_OR_RAISE(const Route route, Find(uri));
    return route.storage->Stat(route.uri);
  }

  Result<std::vector<FileInfo>> List(const std::string& uri) override {
    ARROW_ASSIGN_OR_RAISE(const Route route, Find(uri));
    return route.storage->List(route.uri);
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& uri) override {
    ARROW_ASSIGN_OR_RAISE(const Route route, Find(uri));
    return route.storage->Open(route.uri);
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& uri) override {
    ARROW_ASSIGN_OR_RAISE(const Route route, Find(uri));
    return route.storage->Create(route.uri);
  }

  Status Move(const std::string& from, const std::string& to) override {
    ARROW_ASSIGN_OR_RAISE(const Route source, Find(from));
    ARROW_ASSIGN_OR_RAISE(const Route target, Find(to));
    if (OriginOf(source.uri) != OriginOf(target.uri)) {
      return Error("cannot move '{}' to '{}', which is on another file system", from, to);
    }
    return source.storage->Move(source.uri, target.uri);
  }

  Status SyncDirectory(const std::string& uri) override {
    ARROW_ASSIGN_OR_RAISE(const Route route, Find(uri));
    return route.storage->SyncDirectory(route.uri);
  }

  Result<bool> WriteIfAbsent(const std::string& uri, std::string_view content) override {
    ARROW_ASSIGN_OR_RAISE(const Route route, Find(uri));
    return route.storage->WriteIfAbsent(route.uri, content);
  }

  Status Replace(const std::string& uri, std::string_view content) override {
    ARROW_ASSIGN_OR_RAISE(const Route route, Find(uri));
    return route.storage->Replace(route.uri, content);
  }

  Status MakeDirectory(const std::string& uri) override {
    ARROW_ASSIGN_OR_RAISE(const Route route, Find(uri));
    return route.storage->MakeDirectory(route.uri);
  }

  Status Delete(const std::string& uri) override {
    ARROW_ASSIGN_OR_RAISE(const Route route, Find(uri));
    if (BaseName(route.uri).empty()) return Error("refusing to delete all of '{}'", route.uri);
    return route.storage->Delete(route.uri);
  }

 private:
  struct Route {
    std::shared_ptr<Storage> storage;
    std::string uri;
  };

  Result<Route> Find(const std::string& path_or_uri) {
    ARROW_ASSIGN_OR_RAISE(std::string uri, Resolve(path_or_uri));
    if (uri.starts_with("file:")) return Route{local_, std::move(uri)};
    ARROW_ASSIGN_OR_RAISE(auto storage, remote_.Find(uri));
    return Route{std::move(storage), std::move(uri)};
  }

  const std::shared_ptr<Storage> local_ = MakeLocalStorage();
  RemoteSystems remote_;
};

}  // namespace

std::shared_ptr<StorageRouter> StorageRouter::Make() { return std::make_shared<Router>(); }

}  // namespace inlet
