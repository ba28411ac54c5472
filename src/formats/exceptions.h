#pragma once

#include <exception>

#include "base/status.h"

namespace inlet {

/// Calls `work`, which returns a Status or Result, and turns what a library throws into an error.
/// A `Carrier` holds the Status of a failed read or write, which keeps it transient if it was.
template <typename Carrier, typename Work>
auto CatchExceptions(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Carrier& carrier) {
    return carrier.status();
  } catch (const std::exception& exception) {
    return Error("{}", exception.what());
  }
}

}  // namespace inlet
