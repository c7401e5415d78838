#include "inlier/envs/plant.hpp"

namespace inlier {
namespace {

class Simulation final : public Environment {
 public:
  Simulation(std::shared_ptr<const Plant> plant, int lanes)
      : plant_(std::move(plant)), states_(lanes), ages_(lanes) {}

  [[nodiscard]] const Spec& spec() const override { return plant_->spec(); }
  [[nodiscard]] const Plant& plant() const { return *plant_; }
  [[nodiscard]] int window() const override { return spec().least_window(); }

  void reset(int lane, Rng& rng, History& history) override {
    states_[lane] = plant_->start(episodes_++, rng);
    ages_[lane] = 0;
    std::vector<float> observed(spec().state_size());
    plant_->observe(states_[lane], rng, observed);
    history.start(lane, observed);
  }

  void step(const History& history, Rng& rng, Outcome& outcome) override {
    for (int lane = 0; lane < history.lanes(); ++lane) {
      outcome.reward[lane] =
          static_cast<float>(plant_->step(states_[lane], history.action(lane), rng));
      plant_->observe(states_[lane], rng, row_span(outcome.next, lane));
      outcome.end[lane] = ++ages_[lane] >= plant_->episode_length() ? End::truncated : End::no;
    }
  }

  void checkpoint(Checkpoint& keep) override {
    keep("states", states_);
    keep("ages", ages_);
    keep("episodes", episodes_);
  }

 private:
  std::shared_ptr<const Plant> plant_;
  std::vector<std::vector<double>> states_;
  std::vector<int> ages_;
  std::int64_t episodes_ = 0;
};

}  // namespace

std::unique_ptr<Environment> simulate(std::shared_ptr<const Plant> plant, int lanes) {
  return std::make_unique<Simulation>(std::move(plant), lanes);
}

std::unique_ptr<LoggingController> logging_controller(const Environment& environment) {
  const auto* simulation = dynamic_cast<const Simulation*>(&environment);
  return simulation != nullptr ? simulation->plant().controller()
                               : random_controller(environment.spec());
}

}  // namespace inlier
