#pragma once

#include <functional>

namespace inlier {

/// Calls task(0) to task(count - 1) on up to `threads` threads, the caller's among them. After a
/// task throws no more are begun, and the first exception is thrown again once the others end.
void parallel_for(int count, int threads, const std::function<void(int)>& task);

}  // namespace inlier
