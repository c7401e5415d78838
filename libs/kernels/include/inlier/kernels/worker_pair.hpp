#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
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
  /// If any throws, the first one's exception is thrown again once both have ended.
  template <class Task>
  void run(int count, const Task& task) {
    std::array<std::exception_ptr, 2> failures;
    const auto guarded = [&](int index) {
      try {
        task(index);
      } catch (...) {
        failures[index] = std::current_exception();
      }
    };
    run(count, &guarded,
        [](const void* erased, int index) { (*static_cast<decltype(&guarded)>(erased))(index); });
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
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
