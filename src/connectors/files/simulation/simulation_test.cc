#include "connectors/files/simulation/simulation.h"

#include "base/testing.h"
#include "base/text.h"

namespace inlet::simulation {
namespace {

int64_t FromEnvironment(const char* name, int64_t fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : ParseInteger(text).value();
}

TEST(SimulationTest, EveryRowArrivesOnce) {
  const int64_t first = FromEnvironment("INLET_FIRST_SEED", 0);
  const int64_t seeds = FromEnvironment("INLET_SEEDS", 1000);
  Counts totals;
  int64_t failures = 0;
  for (int64_t seed = first; seed < first + seeds; ++seed) {
    const Result<Counts> counts = Simulate(seed);
    if (!counts.ok() && ++failures <= 5)
      ADD_FAILURE() << "seed " << seed << ": " << ErrorText(counts);
    for (const auto& [event, count] : counts.ValueOr(Counts())) totals[event] += count;
  }
  fmt::print("{} of {} seeds failed; the others had {}\n", failures, seeds, totals);
}

TEST(SimulationTest, ASeedRepeatsAndSeedsReachEveryFault) {
  Counts totals;
  for (int seed = 0; seed < 20; ++seed) {
    const Counts counts = Must(Simulate(seed));
    EXPECT_EQ(Must(Simulate(seed)), counts);
    for (const auto& [event, count] : counts) totals[event] += count;
  }
  for (const char* event : {"commits", "failed calls", "lost replies", "kills", "power losses",
                            "stalled instances fenced", "states restored"}) {
    EXPECT_GT(totals[event], 0) << event;
  }
}

TEST(SimulationTest, NoticesADiskThatOnlyPretendsToSync) {
  for (int seed = 0; seed < 10; ++seed) EXPECT_FALSE(Simulate(seed, /*disk_syncs=*/false).ok());
}

}  // namespace
}  // namespace inlet::simulation
