// An ability is something that only some connectors can do. Each is a small interface in this
// folder, which a source, reader, enumerator, sink, writer or committer inherits as well.
#pragma once

#include <type_traits>

namespace inlet {

/// Returns the object's ability, or null if it has none or `object` is null. `object` is a raw or a
/// smart pointer, and the result is const if its target is.
template <typename Ability, typename Pointer>
auto* FindAbility(const Pointer& object) {
  constexpr bool kIsConst = std::is_const_v<std::remove_reference_t<decltype(*object)>>;
  using Found = std::conditional_t<kIsConst, const Ability, Ability>;
  return object ? dynamic_cast<Found*>(&*object) : nullptr;
}

}  // namespace inlet
