#include "cluster/submit/runtime_files.h"

#include <link.h>

#include <vector>

#include "base/library_folder.h"

namespace inlet::cluster {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> LoadedLibraries() {
  std::vector<fs::path> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        static_cast<std::vector<fs::path>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace

Result<fs::path> FindJobClasses(const fs::path& command) {
  std::error_code ignored;
  const fs::path jar = fs::weakly_canonical(command, ignored).parent_path().parent_path() /
                       "share/inlet/inlet-flink.jar";
  if (fs::exists(jar, ignored)) return jar;
  return Error("{} is missing; the packages have it, and in a checkout `make flink` builds it",
               jar.string());
}

Result<std::map<std::string, fs::path>> FindRuntimeFiles(const fs::path& command) {
  const std::optional<fs::path> libraries = FindLibraryFolder();
  if (!libraries) return Error("cannot tell where Inlet's libraries are");
  const fs::path folder = fs::canonical(*libraries);
  std::map<std::string, fs::path> files = {
      {"bin/inlet", fs::canonical(command)},
      {"lib/inlet/share/zoneinfo", folder / "../share/zoneinfo"}};
  for (const fs::path& library : LoadedLibraries()) {
    std::error_code ignored;
    const fs::path parent = fs::canonical(library.parent_path(), ignored);
    if (parent != folder && parent.parent_path() != folder) continue;
    files["lib/inlet/lib/" + library.filename().string()] = parent / library.filename();
  }
  // These are loaded by name, at a login. conda keeps MariaDB's one folder deeper than the archive.
  files["lib/inlet/lib/sasl2/libgssapiv2.so"] = folder / "sasl2/libgssapiv2.so";
  const fs::path plugins = folder / "mariadb/plugin";
  files["lib/inlet/lib/mariadb"] = fs::exists(plugins) ? plugins : plugins.parent_path();
  return files;
}

}  // namespace inlet::cluster
