#pragma once

#include "inlier/core/rng.hpp"
#include "inlier/kernels/view.hpp"

namespace inlier::kernels {

/// Fills a Table's view with standard normal draws.
void fill_normal(Rng& rng, View out);

/// The limits on a squashed Gaussian's log deviation.
inline constexpr float kLeastLogDeviation = -20;
inline constexpr float kMostLogDeviation = 2;

/// Samples a = tanh(mean + deviation * noise). Samples run along the columns.
/// head: [2m, B], means and then log deviations. noise, actions: [m, B]. log_probability: [B].
void squash(ConstView head, ConstView noise, View actions, float* log_probability);

/// d_head[2m, B] from d_actions[m, B] and one derivative shared by every log probability.
void squash_backward(ConstView head, ConstView noise, ConstView actions, ConstView d_actions,
                     float d_log_probability, View d_head);

}  // namespace inlier::kernels
