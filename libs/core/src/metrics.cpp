#include "inlier/core/metrics.hpp"

#include <algorithm>
#include <utility>

namespace inlier {

void Curve::checkpoint(Checkpoint& keep) {
  keep("tag", tag);
  keep("steps", steps);
  keep("values", values);
}

void Metrics::add(std::string_view tag, double value) {
  const auto index = std::ranges::find(curves_, tag, &Curve::tag) - curves_.begin();
  if (index == std::ssize(curves_)) {
    curves_.push_back({.tag = std::string(tag)});
    pending_.emplace_back();
  }
  pending_[index].sum += value;
  ++pending_[index].count;
}

void Metrics::flush(std::int64_t step) {
  for (std::size_t index = 0; index < curves_.size(); ++index) {
    const Pending pending = std::exchange(pending_[index], {});
    if (pending.count == 0) continue;
    curves_[index].steps.push_back(step);
    curves_[index].values.push_back(pending.sum / static_cast<double>(pending.count));
  }
}

void Metrics::include(const Metrics& other) {
  curves_.insert(curves_.end(), other.curves_.begin(), other.curves_.end());
  pending_.resize(curves_.size());
}

const Curve* Metrics::find(std::string_view tag) const {
  const auto found = std::ranges::find(curves_, tag, &Curve::tag);
  return found == curves_.end() ? nullptr : &*found;
}

void Metrics::checkpoint(Checkpoint& keep) {
  keep("curves", curves_);
  keep("pending", pending_);
}

}  // namespace inlier
