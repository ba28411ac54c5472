#pragma once

#include <exception>

#include "base/status.h"

namespace inlet {

/// Calls `work`, which returns a Status or a Result, and turns an unexpected exception, such as
/// running out of memory, into an error. It belongs at the top of a thread or a public call.
template <typename Work>
auto CatchExceptions(Work&& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    return Status::UnknownError("unexpected failure: ", error.what());
  }
}

}  // namespace inlet
