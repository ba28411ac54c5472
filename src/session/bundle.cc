#include "session/bundle.h"

#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "base/library_folder.h"

namespace inlet {
namespace {

/// Debian, Red Hat and SUSE.
constexpr const char* kHostCertificates[] = {"/etc/ssl/certs/ca-certificates.crt",
                                             "/etc/pki/tls/certs/ca-bundle.crt",
                                             "/etc/ssl/ca-bundle.pem"};

void SetDefault(const char* variable, const std::filesystem::path& value) {
  setenv(variable, value.c_str(), /*overwrite=*/0);
}

void PointLibrariesAtBundle() {
  const std::filesystem::path libraries = FindLibraryFolder().value_or("");
  // cmake/Install.cmake makes this folder.
  if (libraries.parent_path().filename() != "inlet") return;
  SetDefault("SASL_PATH", libraries / "sasl2");
  SetDefault("MARIADB_PLUGIN_DIR", libraries / "mariadb");
  SetDefault("OPENSSL_CONF", "/dev/null");
  SetDefault("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo");
  std::error_code ignored;
  for (const char* file : kHostCertificates) {
    if (std::filesystem::exists(file, ignored)) SetDefault("SSL_CERT_FILE", file);
  }
}

}  // namespace

void UseBundledFiles() {
  static std::once_flag once;
  std::call_once(once, PointLibrariesAtBundle);
}

}  // namespace inlet
