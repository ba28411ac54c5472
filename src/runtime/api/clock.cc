#include "runtime/api/clock.h"

namespace inlet {
namespace {

class MachineClock : public Clock {
 public:
  int64_t WallMillis() const override { return NowMillis(); }
  TimePoint Monotonic() const override { return std::chrono::steady_clock::now(); }
};

}  // namespace

const Clock& SystemClock() {
  static const MachineClock clock;
  return clock;
}

}  // namespace inlet
