#pragma once

#include "inlier/core/dataset.hpp"

namespace inlier::testing {

/// Logs of x' = 0.9 x + 0.5 tanh(2 u(t - delay)) + noise, under uniform u in [-1, 1].
inline Dataset lagged_logs(int episodes, int length, int delay, double noise, Rng rng) {
  Dataset data{.spec = {.observations = {Variable::between("x", -4, 4)},
                        .actions = {Variable::between("u", -1, 1)}},
               .rows = Matrix(episodes * length, 2)};
  for (int row = 0; row < data.rows.rows(); ++row) {
    const int age = row % length;
    if (age == 0) data.episodes.push_back({row, row + length});
    const double push = age > delay ? std::tanh(2 * data.rows(row - 1 - delay, 1)) : 0;
    const double x = age == 0 ? rng.uniform(-2, 2) : 0.9 * data.rows(row - 1, 0) + 0.5 * push;
    data.rows(row, 0) = static_cast<float>(x + noise * rng.normal());
    data.rows(row, 1) = static_cast<float>(rng.uniform(-1, 1));
  }
  data.spec = standardised_on(data, whole(data));
  return data;
}

}  // namespace inlier::testing
