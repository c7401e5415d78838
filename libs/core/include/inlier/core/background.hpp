#pragma once

#include <future>

namespace inlier {

/// Starts `task` on another thread if `threads` allows one, and else leaves it until its result is
/// asked for. The future waits for a task that has begun, even if nobody asks.
template <class Task>
auto in_background(int threads, Task task) {
  return std::async(threads > 1 ? std::launch::async : std::launch::deferred, std::move(task));
}

}  // namespace inlier
