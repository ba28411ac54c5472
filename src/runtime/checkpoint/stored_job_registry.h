#pragma once

#include <memory>

#include "runtime/api/job_registry.h"
#include "storage/storage.h"

namespace inlet {

/// Returns the registry that reads the jobs' own folders.
std::shared_ptr<const JobRegistry> MakeStoredJobRegistry(std::shared_ptr<Storage> storage);

}  // namespace inlet
