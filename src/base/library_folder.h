#pragma once

#include <arrow/config.h>
#include <dlfcn.h>

#include <filesystem>
#include <optional>

namespace inlet {

/// Returns the folder of Inlet's shared libraries: a conda environment's `lib`, or the bundle's.
inline std::optional<std::filesystem::path> FindLibraryFolder() {
  Dl_info arrow_library{};
  if (dladdr(reinterpret_cast<void*>(&arrow::GetBuildInfo), &arrow_library) == 0) {
    return std::nullopt;
  }
  std::error_code ignored;
  return std::filesystem::absolute(arrow_library.dli_fname, ignored).parent_path();
}

}  // namespace inlet
