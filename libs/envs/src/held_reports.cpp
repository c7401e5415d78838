#include "held_reports.hpp"

#include <algorithm>

namespace inlier {
namespace {

class HeldReports final : public Environment {
 public:
  HeldReports(std::unique_ptr<Environment> plant, int lanes, std::vector<int> report_steps)
      : plant_(std::move(plant)),
        report_steps_(std::move(report_steps)),
        truth_(plant_->spec(), lanes, plant_->window()),
        steps_left_(lanes * report_steps_.size()) {}

  [[nodiscard]] const Spec& spec() const override { return plant_->spec(); }
  [[nodiscard]] int window() const override { return plant_->window(); }

  void reset(int lane, Rng& rng, History& history) override {
    plant_->reset(lane, rng, history);
    std::ranges::copy(history.last(lane, window()),
                      truth_.rewrite(lane, history.known(lane)).begin());
    for (std::size_t j = 0; j < report_steps_.size(); ++j)
      steps_left(lane, j) = 1 + static_cast<int>(rng.index(report_steps_[j]));
  }

  void step(const History& history, Rng& rng, Outcome& outcome) override {
    for (int lane = 0; lane < history.lanes(); ++lane) {
      const std::span<const float> action = history.action(lane);
      std::ranges::copy(action,
                        truth_.rewrite(lane, history.known(lane)).last(action.size()).begin());
    }
    plant_->step(truth_, rng, outcome);
    truth_.push(outcome.next);
    for (int lane = 0; lane < history.lanes(); ++lane) {
      for (int j = 0; j < std::ssize(report_steps_); ++j) {
        if (--steps_left(lane, j) > 0) {
          outcome.next(lane, j) = history.state(lane)[j];
        } else {
          steps_left(lane, j) = report_steps_[j];
        }
      }
    }
  }

  void checkpoint(Checkpoint& keep) override {
    keep("plant", *plant_);
    keep("truth", truth_);
    keep("steps_left", steps_left_);
  }

 private:
  int& steps_left(int lane, std::size_t observation) {
    return steps_left_[lane * report_steps_.size() + observation];
  }

  std::unique_ptr<Environment> plant_;
  std::vector<int> report_steps_;
  History truth_;
  std::vector<int> steps_left_;
};

}  // namespace

std::unique_ptr<Environment> with_held_reports(std::unique_ptr<Environment> plant, int lanes,
                                               std::vector<int> report_steps) {
  if (std::ranges::all_of(report_steps, [](int steps) { return steps == 1; })) return plant;
  return std::make_unique<HeldReports>(std::move(plant), lanes, std::move(report_steps));
}

}  // namespace inlier
