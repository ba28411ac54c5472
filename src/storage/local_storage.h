#pragma once

#include <memory>

#include "storage/storage.h"

namespace inlet {

/// Returns the storage of the local disk. It takes normalised `file:` URIs.
std::shared_ptr<Storage> MakeLocalStorage();

}  // namespace inlet
