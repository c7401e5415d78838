#include "test_problem.hpp"

#include "inlier/envs/collect.hpp"
#include "inlier/envs/model_environment.hpp"
#include "inlier/envs/plant.hpp"
#include "inlier/task/expression.hpp"
#include "inlier/world_model/linear_model.hpp"

namespace inlier::contracts {
namespace {

constexpr int kEpisodeLength = 30;
constexpr int kWindow = 5;
constexpr double kRewardMean = -3;
constexpr double kRewardSpan = 10;

// A wheel that one motor drives forwards and another backwards.
class Wheel final : public Plant {
 public:
  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int episode_length() const override { return kEpisodeLength; }

  [[nodiscard]] std::vector<double> start(std::int64_t /*episode*/, Rng& rng) const override {
    return {rng.uniform(-3, 3), rng.uniform(-1, 1)};
  }

  double step(std::span<double> state, std::span<const float> action, Rng& rng) const override {
    const double reward = -std::pow(wrap_angle(state[0]), 2);
    state[1] = 0.8 * state[1] + 0.2 * (action[0] - 0.05 * action[1]) + 0.01 * rng.normal();
    state[0] += 0.1 * state[1];
    return reward;
  }

  void observe(std::span<const double> state, Rng& /*rng*/, std::span<float> out) const override {
    out[0] = static_cast<float>(wrap_angle(state[0]));
    out[1] = static_cast<float>(state[1]);
  }

 private:
  Spec spec_{.observations = {Variable::radians("angle"), Variable::between("speed", -3, 3)},
             .actions = {Variable::between("drive", -1, 3), Variable::between("drag", 10, 30)}};
};

}  // namespace

Problem plant_problem() {
  const auto plant = std::make_shared<const Wheel>();
  return {.spec = plant->spec(),
          .environment = [plant](int lanes) { return simulate(plant, lanes); },
          .reward_mean = kRewardMean,
          .reward_span = kRewardSpan};
}

Problem logs_problem() {
  Problem problem = plant_problem();
  problem.logs = std::make_shared<const Dataset>(
      collect(*problem.environment(1), nullptr, {.episodes = 60}, Rng(1)));
  problem.window = kWindow;
  problem.training = whole(*problem.logs);
  problem.reward = reward_from("-angle^2", problem.spec);
  const LeastSquares sums(*problem.logs, anchors(problem.training, 2, 1), 2);
  const LearnedPlant model{problem.spec,
                           {std::make_shared<LinearModel>(sums.solve())},
                           problem.reward,
                           logged_starts(problem.logs, problem.training, kWindow, kEpisodeLength)};
  problem.environment = [model](int lanes) { return make_model_environment(model, lanes); };
  problem.model = problem.environment;
  return problem;
}

}  // namespace inlier::contracts
