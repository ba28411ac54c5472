#include "base/memory_budget.h"

#include <algorithm>
#include <random>
#include <thread>
#include <vector>

#include "base/testing.h"

namespace inlet {
namespace {

constexpr auto kPinned = MemoryReservation::Kind::kPinned;
constexpr auto kSpillable = MemoryReservation::Kind::kSpillable;

TEST(MemoryBudgetTest, ABusyHolderGetsWhatIdleOnesLeave) {
  MemoryBudget budget(20'000);
  std::vector<MemoryReservation> idle;
  for (int i = 0; i < 500; ++i) idle.emplace_back(&budget, kSpillable, i % 2);
  EXPECT_EQ(MemoryReservation(&budget, kSpillable).allowance(), 9'750);
}

TEST(MemoryBudgetTest, TheLargestGivesWayFirst) {
  MemoryBudget budget(2'000);
  const MemoryReservation small(&budget, kSpillable, 100);
  MemoryReservation large(&budget, kSpillable, 900);
  EXPECT_FALSE(budget.is_short());

  const MemoryReservation late(&budget, kSpillable, 200);
  EXPECT_TRUE(budget.is_short());
  EXPECT_EQ(late.allowance(), 450);
  EXPECT_EQ(small.allowance(), 400);
  EXPECT_EQ(large.allowance(), 700);
  large.Resize(700);
  EXPECT_FALSE(budget.is_short());
}

TEST(MemoryBudgetTest, PinnedMemoryLeavesAThirdToTheRest) {
  MemoryBudget budget(900);
  const MemoryReservation writer(&budget, kSpillable, 300);
  MemoryReservation join(&budget, kPinned, 400);
  EXPECT_EQ(writer.allowance(), 450);
  join.Resize(500);
  EXPECT_EQ(writer.allowance(), 400);
  join.Resize(1'000'000);
  EXPECT_EQ(writer.allowance(), 300);
  EXPECT_FALSE(budget.is_short());
}

TEST(MemoryBudgetTest, WhatIsOptionalTakesNothingFromSpillableHolders) {
  MemoryBudget budget(1'000);
  MemoryReservation files(&budget, kPinned, 300);
  EXPECT_TRUE(files.TryGrow(200));
  EXPECT_FALSE(files.TryGrow(1));
  EXPECT_EQ(files.bytes(), 500);
  EXPECT_EQ(budget.reserved(), 500);
}

TEST(MemoryBudgetTest, AReservationIsGivenBackOnceHoweverItIsMoved) {
  MemoryBudget budget(2'000);
  {
    MemoryReservation first(&budget, kSpillable, 10);
    MemoryReservation second(std::move(first));
    EXPECT_EQ(budget.reserved(), 10);
    second = MemoryReservation(&budget, kPinned, 7);
    EXPECT_EQ(budget.reserved(), 7);
  }
  EXPECT_EQ(budget.reserved(), 0);
}

TEST(MemoryBudgetTest, HoldersThatKeepToTheirAllowancesFit) {
  std::mt19937 random(7);
  MemoryBudget budget(2'000);
  std::vector<MemoryReservation> holders;
  for (int i = 0; i < 8; ++i) holders.emplace_back(&budget, kSpillable);
  for (int round = 0; round < 2'000; ++round) {
    holders[random() % holders.size()].Resize(static_cast<int64_t>(random() % 12 * 50));
    const auto is_over = [](const auto& holder) { return holder.bytes() > holder.allowance(); };
    ASSERT_EQ(budget.is_short(), std::ranges::any_of(holders, is_over));
    for (auto& holder : holders) holder.Resize(std::min(holder.bytes(), holder.allowance()));
    ASSERT_LE(budget.reserved(), 1'000);
  }
}

TEST(MemoryBudgetTest, ThreadsShareOne) {
  MemoryBudget budget(8'000);
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&] {
        MemoryReservation holder(&budget, kSpillable);
        for (int round = 0; round < 1'000; ++round) {
          holder.Resize(holder.allowance());
          EXPECT_GE(holder.bytes(), 1'000);
        }
      });
    }
  }
  EXPECT_EQ(budget.reserved(), 0);
}

}  // namespace
}  // namespace inlet
