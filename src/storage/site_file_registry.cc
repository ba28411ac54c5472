#include "storage/site_file_registry.h"

namespace inlet {

SiteFileRegistry& SiteFileRegistry::OfProcess() {
  static SiteFileRegistry registry;
  return registry;
}

Result<std::optional<Properties>> SiteFileRegistry::Read(const std::string& uri,
                                                         const Reader& read) {
  MutexLock lock(mutex_);
  if (overrides_.contains(uri)) return overrides_[uri];
  lock.unlock();
  ARROW_ASSIGN_OR_RAISE(std::optional<Properties> properties, read());
  lock.lock();
  return recorded_[uri] = std::move(properties);
}

SiteFiles SiteFileRegistry::Recorded() const {
  const MutexLock lock(mutex_);
  return recorded_;
}

void SiteFileRegistry::Override(SiteFiles files) {
  const MutexLock lock(mutex_);
  overrides_ = std::move(files);
}

}  // namespace inlet
