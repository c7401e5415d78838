#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace inlier::kernels {

/// Shares pairs of tasks, each of microseconds, with a second thread. While the machine is busy it
/// works alone, so results must not depend on which thread runs a task.
class WorkerPair {
 public:
  /// With `threads` under 2 there is no second thread.
  explicit WorkerPair(int threads);
  ~WorkerPair();
  WorkerPair(const WorkerPair&) = delete;
  WorkerPair& operator=(const WorkerPair&) = delete;

  /// How many pieces to cut the coming work into: 2 while sharing pays, and otherwise 1.
  int parts();

  /// Calls task(0) to task(count - 1), for a count of 1 or 2, with denormals flushed to zero.
  /// Tasks do not throw.
  template <class Task>
  void run(int count, const Task& task) {
    run(count, &task,
        [](const void* erased, int index) { (*static_cast<const Task*>(erased))(index); });
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Call = void (*)(const void*, int);
  enum class Job : std::uint8_t { none, offered, taken, stop };

  void run(int count, const void* task, Call call);
  void help();
  void judge(Clock::time_point now);

  alignas(64) std::atomic<Job> job_ = Job::none;
  const void* task_ = nullptr;
  Call call_ = nullptr;

  alignas(64) bool sharing_ = false;
  std::atomic<bool> asleep_ = false;
  Clock::duration worked_{};
  Clock::duration lost_{};
  Clock::duration rest_{};
  Clock::time_point rest_ends_;
  std::thread helper_;
};

}  // namespace inlier::kernels
