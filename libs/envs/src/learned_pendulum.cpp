#include "inlier/envs/learned_pendulum.hpp"

#include "inlier/envs/model_environment.hpp"
#include "inlier/envs/pendulum.hpp"

namespace inlier {

void LearnedPendulumOptions::keys(Keys& key) {
  key("start", start, "anywhere (any angle, omega in [-2, 2]) or rest (hanging)")
      .one_of({"anywhere", "rest"});
  key("steps", steps, "Steps in an episode").at_least(1).at_most(1e6);
}

std::unique_ptr<Environment> make_learned_pendulum(std::shared_ptr<const Dynamics> model,
                                                   const LearnedPendulumOptions& options,
                                                   int lanes) {
  const Pendulum plant({.start = options.start, .steps = options.steps});
  const auto reward = [](const History& history, ConstRows /*next*/, std::span<float> out) {
    for (int lane = 0; lane < history.lanes(); ++lane) {
      const std::span<const float> row = history.row(lane);
      out[lane] = static_cast<float>(Pendulum::reward(row[0], row[1], row[2]));
    }
  };
  const auto starts = [plant](Rng& rng) {
    Start start{.rows = Matrix::Zero(1, plant.spec().width()), .length = plant.episode_length()};
    plant.observe(plant.start(0, rng), rng, row_span(start.rows, 0));
    return start;
  };
  return make_model_environment({plant.spec(), {std::move(model)}, reward, starts}, lanes);
}

}  // namespace inlier
