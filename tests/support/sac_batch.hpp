#pragma once

#include <vector>

#include "inlier/agents/sac_backend.hpp"
#include "inlier/kernels/gaussian.hpp"

namespace inlier::testing {

/// Random transitions, of which about one in five terminates.
struct RandomSacBatch {
  RandomSacBatch(const SacNetworks& networks, int size, Rng rng)
      : taken(size, networks.features + networks.actions),
        next(size, networks.features),
        noise(2 * networks.actions, size) {
    for (kernels::Table* table : {&taken, &next, &noise}) kernels::fill_normal(rng, table->view());
    for (int i = 0; i < size; ++i) {
      reward.push_back(static_cast<float>(rng.normal()));
      future.push_back(rng.uniform() < 0.2 ? 0 : 0.99F);
    }
  }

  [[nodiscard]] SacBatch view() const {
    return {taken.view(), next.view(), noise.view(), reward, future, 0.005F, -1};
  }

  kernels::Table taken;
  kernels::Table next;
  kernels::Table noise;
  std::vector<float> reward;
  std::vector<float> future;
};

}  // namespace inlier::testing
