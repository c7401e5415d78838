#include "inlier/train/replay.hpp"

#include <algorithm>
#include <array>

namespace inlier {

int Replay::add(const Transitions& batch) {
  int dropped = 0;
  for (int index = 0; index < batch.rows.rows(); ++index) {
    const std::span<const float> row = row_span(batch.rows, index);
    if (!batch.rows.row(index).allFinite()) {
      ++dropped;
      continue;
    }
    if (added_ < capacity_) {
      // Doubling alone could ask for nearly twice what will ever be kept.
      if (values_.size() == values_.capacity())
        values_.reserve(std::min(4 * added_ + 1, capacity_) * row.size());
      values_.insert(values_.end(), row.begin(), row.end());
    } else {
      std::ranges::copy(row, values_.begin() + added_ % capacity_ * std::ssize(row));
    }
    ++added_;
  }
  return dropped;
}

// Rows are drawn a group ahead of copying them, so that their cache misses overlap.
void Replay::sample(Rng& rng, Transitions& batch) const {
  constexpr std::int64_t kGroup = 64;
  std::array<const float*, kGroup> sources{};
  const std::int64_t width = batch.rows.cols();
  for (std::int64_t first = 0; first < batch.rows.rows(); first += kGroup) {
    const std::int64_t count = std::min(kGroup, batch.rows.rows() - first);
    for (int i = 0; i < count; ++i) {
      sources[i] = values_.data() + rng.index(size()) * width;
      __builtin_prefetch(sources[i]);
      __builtin_prefetch(sources[i] + width - 1);
    }
    for (int i = 0; i < count; ++i) std::copy_n(sources[i], width, &batch.rows(first + i, 0));
  }
}

void Replay::checkpoint(Checkpoint& keep) {
  keep("added", added_);
  keep("values", values_);
}

}  // namespace inlier
