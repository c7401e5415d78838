#include "inlier/agents/sac_backend.hpp"

namespace inlier {

SacNetworks::SacNetworks(int feature_count, int action_count, std::span<const int> hidden,
                         double temperature, Rng rng)
    : features(feature_count),
      actions(action_count),
      actor_shape(features, hidden, 2 * actions),
      critic_shape(features + actions, hidden, 1),
      actor(actor_shape.size),
      critics{kernels::Parameters(critic_shape.size), kernels::Parameters(critic_shape.size)} {
  actor_shape.initialise(actor.values.data(), rng);
  for (int k = 0; k < 2; ++k) {
    critic_shape.initialise(critics[k].values.data(), rng);
    targets[k] = critics[k].values;
  }
  log_temperature.values[0] = static_cast<float>(std::log(temperature));
}

void SacNetworks::begin_step(double rate) {
  for (kernels::Parameters* each : {&actor, &critics[0], &critics[1], &log_temperature}) {
    each->begin_step(rate);
  }
}

void SacNetworks::checkpoint(Checkpoint& keep) {
  keep("actor", actor);
  keep("log_temperature", log_temperature);
  for (int k = 0; k < 2; ++k) {
    keep("critic" + std::to_string(k), critics[k]);
    keep("target" + std::to_string(k), std::span<float>(targets[k]));
  }
}

}  // namespace inlier
