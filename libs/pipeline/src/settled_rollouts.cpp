#include "settled_rollouts.hpp"

namespace inlier {
namespace {

constexpr std::size_t kManyEpisodes = 10;

class Settled final : public Environment {
 public:
  Settled(const FittedModels& models, LearnedPlant model, const PenaltyOptions& penalty, int lanes)
      : unpaid_(lanes) {
    model.starts = [this, &models, draw = std::move(model.starts)](Rng& rng) {
      Start start = draw(rng);
      const Dataset& logs = *models.logs;
      const bool starts_up =
          logs.episodes.size() >= kManyEpisodes &&
          start.logged_row < logs.episode_of(start.logged_row).begin + models.window();
      drawn_ = starts_up ? 0 : std::min(settling_steps(models), start.length / 2);
      return start;
    };
    inner_ = models.environment(std::move(model), penalty)(lanes);
  }

  [[nodiscard]] const Spec& spec() const override { return inner_->spec(); }
  [[nodiscard]] int window() const override { return inner_->window(); }

  void reset(int lane, Rng& rng, History& history) override {
    inner_->reset(lane, rng, history);
    unpaid_[lane] = drawn_;
  }

  void step(const History& history, Rng& rng, Outcome& outcome) override {
    inner_->step(history, rng, outcome);
    for (std::size_t lane = 0; lane < unpaid_.size(); ++lane) {
      if (unpaid_[lane]-- > 0) outcome.reward[lane] = 0;
    }
  }

  void checkpoint(Checkpoint& keep) override {
    inner_->checkpoint(keep);
    keep("unpaid", unpaid_);
  }

 private:
  std::unique_ptr<Environment> inner_;
  std::vector<int> unpaid_;
  int drawn_ = 0;  // For the start that was drawn last.
};

}  // namespace

int settling_steps(const FittedModels& models) { return models.horizon() / 2; }

FittedModels::MakeEnvironment settled_rollouts(const FittedModels& models,
                                               FittedModels::Members members, const Part& starts,
                                               const PenaltyOptions& penalty, int history) {
  const int steps = settling_steps(models) + models.horizon();
  // A linearisation needs the true values.
  LearnedPlant model = models.noisy(std::move(members), models.starts(starts, steps, history),
                                    penalty, Reports::fresh);
  if (!model.spec.setpoints.empty()) model.setpoint_change = 1.0 / models.horizon();
  return [&models, model = std::move(model), penalty](int lanes) {
    return std::make_unique<Settled>(models, model, penalty, lanes);
  };
}

}  // namespace inlier
