#pragma once

#include <memory>

#include "storage/storage.h"

namespace inlet {

/// The local disk. Takes normalised `file:` URIs.
std::shared_ptr<Storage> MakeLocalStorage();

}  // namespace inlet
