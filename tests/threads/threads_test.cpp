// What one thread writes and another reads is plain memory here, so that the thread sanitiser
// sees any missing order.
#include <gmock/gmock.h>

#include <array>
#include <stdexcept>
#include <vector>

#include "inlier/core/parallel.hpp"
#include "inlier/kernels/worker_pair.hpp"

namespace inlier {
namespace {

using kernels::WorkerPair;

TEST(ParallelFor, RunsEachTaskOnceAndPublishesItsWrites) {
  for (const int threads : {1, 2, 7}) {
    for (const int count : {0, 1, 5, 1000}) {
      std::vector<int> runs(count);
      parallel_for(count, threads, [&](int task) {
        ++runs[task];
        std::this_thread::yield();
      });
      EXPECT_THAT(runs, testing::Each(1));
    }
  }
}

TEST(ParallelFor, ThrowsOneFailureOnceEveryBegunTaskHasEnded) {
  std::vector<int> begun(1000);
  std::vector<int> ended(1000);
  const auto task = [&](int index) {
    begun[index] = 1;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ended[index] = 1;
    if (index >= 8) throw std::runtime_error("failed");
  };
  EXPECT_THROW(parallel_for(1000, 4, task), std::runtime_error);
  EXPECT_EQ(begun, ended);
  EXPECT_EQ(begun.back(), 0);
}

TEST(WorkerPair, RunsEachTaskOnceAndPublishesItsWrites) {
  WorkerPair pair(2);
  std::array<std::int64_t, 2> now = {1, 2};
  std::array<std::int64_t, 2> next{};
  constexpr int kRounds = 200'000;
  for (int round = 0; round < kRounds; ++round) {
    pair.parts();
    pair.run(2, [&](int task) { next[task] = now[1 - task] + 1; });
    now = next;
    // Long enough for the second thread to fall asleep.
    if (round % 50'000 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  EXPECT_EQ(now, (std::array<std::int64_t, 2>{1 + kRounds, 2 + kRounds}));
}

// Quick tasks may all be done by the caller. Here its own task waits for the other.
TEST(WorkerPair, HandsATaskToItsSecondThreadAwakeOrAsleep) {
  for (int round = 0; round < 50; ++round) {
    WorkerPair pair(2);
    ASSERT_EQ(pair.parts(), 2);
    std::this_thread::sleep_for(std::chrono::milliseconds(round % 2 * 3));
    std::atomic<bool> taken = false;
    std::thread::id helper;
    pair.run(2, [&](int task) {
      if (task == 1) {
        taken.store(true, std::memory_order_relaxed);
        helper = std::this_thread::get_id();
      }
      while (!taken.load(std::memory_order_relaxed)) std::this_thread::yield();
    });
    EXPECT_NE(helper, std::this_thread::get_id());
    EXPECT_NE(helper, std::thread::id());
  }
}

}  // namespace
}  // namespace inlier
