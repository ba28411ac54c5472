#pragma once

#include <exception>

#include "base/status.h"

namespace inlet {

/// Calls `work`, which uses the Parquet or ORC library and returns a Status or Result. What the
/// library throws is blamed on the file, except a `Carrier`: that holds the Status of a failed read
/// or write, which is returned as it is, and so stays transient if it was.
template <typename Carrier, typename Work>
auto TranslateLibraryErrors(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Carrier& carrier) {
    return carrier.status();
  } catch (const std::exception& exception) {
    return Error("{}", exception.what());
  }
}

}  // namespace inlet
