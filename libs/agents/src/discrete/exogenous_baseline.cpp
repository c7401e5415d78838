#include "inlier/agents/exogenous_baseline.hpp"

#include "inlier/core/features.hpp"

namespace inlier {
namespace {

// A step that is seldom met would have its whole error explained away, so one value then serves
// all.
constexpr double kLeastVisits = 12;
constexpr std::int64_t kPlacesForARow = 16;
constexpr float kRate = 0.1F;

}  // namespace

ExogenousBaseline::ExogenousBaseline(const Problem& problem, double steps)
    : first_(Encoder(Spec{.observations = problem.spec.observations}).size()),
      count_(Encoder(Spec{.disturbances = problem.spec.disturbances}).size()) {
  if (!problem.logs) return;
  const std::int64_t rows = Anchors(problem.training, 1, 1).size();
  values_.resize(count_ > 0 && steps >= kLeastVisits * rows ? kPlacesForARow * rows + 1 : 1);
}

Vector ExogenousBaseline::of(Transitions& batch) {
  if (batch.continues().minCoeff() == 0) values_.clear();
  Vector baseline = Vector::Zero(batch.rows.rows());
  places_.clear();
  for (int i = 0; i < baseline.size() && !values_.empty(); ++i) {
    const auto hash = [&](const float* features, std::uint64_t seed) {
      return fingerprint({reinterpret_cast<const char*>(features + first_), count_ * sizeof(float)},
                         seed);
    };
    places_.push_back(hash(&batch.next()(i, 0), hash(&batch.now()(i, 0), 0)) % values_.size());
    baseline[i] = values_[places_.back()];
  }
  return baseline;
}

void ExogenousBaseline::learn(const Vector& errors) {
  const float rate = values_.size() > 1 ? kRate : kRate / static_cast<float>(errors.size());
  for (std::size_t i = 0; i < places_.size(); ++i) values_[places_[i]] += rate * errors[i];
}

}  // namespace inlier
