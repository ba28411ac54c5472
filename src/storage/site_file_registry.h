#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "base/options.h"

namespace inlet {

/// SiteFiles maps the URI of a `*-site.xml` to its properties, or to nothing if it was missing.
using SiteFiles = std::map<std::string, std::optional<Properties>>;

/// The SiteFileRegistry lets a cluster's workers see the site files of the machine that submitted
/// the job: that machine records what it reads, and a worker overrides its own files with those.
class SiteFileRegistry {
 public:
  using Reader = std::function<Result<std::optional<Properties>>()>;

  static SiteFileRegistry& OfProcess();

  /// Returns the override for the URI if there is one. Otherwise calls `read` and records that.
  Result<std::optional<Properties>> Read(const std::string& uri, const Reader& read);

  SiteFiles Recorded() const;
  void Override(SiteFiles files);

 private:
  mutable Mutex mutex_;
  SiteFiles recorded_ GUARDED_BY(mutex_);
  SiteFiles overrides_ GUARDED_BY(mutex_);
};

}  // namespace inlet
