#pragma once

#include <span>
#include <string>
#include <vector>

#include "inlier/core/dataset.hpp"

namespace inlier {

/// Writes new set-points into `state`. Half are uniform over their range. The rest ask for a value
/// near the present one, where the small errors that decide a policy's precision are.
void draw_setpoints(const Spec& spec, std::span<float> state, Rng& rng);

/// Puts each set-point of `state` where its target is met. For a row whose real one is not known,
/// so that a loop takes the next for a step from where the plant stands.
void rest_setpoints(const Spec& spec, std::span<float> state);

/// The logs with a column for each of `setpoints`, which is drawn anew every so often.
Dataset with_setpoints(const Dataset& logs, const std::vector<Variable>& setpoints, Rng rng);

/// The observations at which the expression `reward` has one sharp peak, which is fixed or moves
/// in proportion to one disturbance or set-point. It is found by probing around rows of `part`.
std::vector<Target> find_targets(const std::string& reward, const Dataset& data, const Part& part);

}  // namespace inlier
