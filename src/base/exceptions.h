#pragma once

#include <exception>

#include "base/status.h"

namespace inlet {

/// The last net under a thread or a public call: what a library throws, as when memory runs out,
/// becomes an error. `work` returns a Status or a Result.
template <typename Work>
auto CatchExceptions(Work&& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    return Status::UnknownError("unexpected failure: ", error.what());
  }
}

}  // namespace inlet
