#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "inlier/controller/controller.hpp"
#include "inlier/controller/evaluator.hpp"
#include "inlier/core/agent.hpp"

namespace inlier {

/// A controller in the loop with one plant, in the log's own units. One thread uses it at a time.
class RunningController {
 public:
  explicit RunningController(std::shared_ptr<const Controller> controller);

  /// What a step leaves behind. A caller with several plants keeps one for each.
  using State = std::vector<float>;
  [[nodiscard]] State fresh_state() const { return State(controller_->state_size()); }
  [[nodiscard]] const Controller& controller() const { return *controller_; }

  /// observation: [n + d]. Writes `action` [m], which is assumed to be applied, and returns the
  /// Alarm bits.
  int step(State& state, std::span<const double> observation, std::span<double> action);
  /// The Alarm bits of each input in the last step().
  [[nodiscard]] std::span<const float> faults() const { return step_.output(3); }
  /// Records a step at which someone else chose the action.
  void observe(State& state, std::span<const double> observation, std::span<const double> action);
  /// The alarms that step() would raise for the readings. It changes nothing.
  int status(const State& state, std::span<const double> observation);
  /// Whether the readings are valid and the logs cover them; nothing for a run on-line.
  std::optional<bool> in_data(std::span<const double> observation);

 private:
  std::shared_ptr<const Controller> controller_;
  graph::Evaluator step_;
  graph::Evaluator observe_;
  graph::Evaluator status_;
  std::optional<graph::Evaluator> in_data_;
};

/// A controller as a Policy, so that what is scored is what ships. begin() must start each episode.
class DeployedPolicy final : public Policy {
 public:
  /// A Dataset, and a world model of one, have had each column's offset subtracted already.
  enum class Units : std::uint8_t { of_a_dataset, of_a_plant };

  explicit DeployedPolicy(std::shared_ptr<const Controller> controller,
                          Units units = Units::of_a_dataset);

  [[nodiscard]] const Spec& spec() const { return controller_->spec; }
  [[nodiscard]] int window() const override { return controller_->window(); }
  /// Resets the lane, and shows it the older rows that it may know.
  void begin(const History& history, int lane) override;
  void act(const History& history, Rows actions) override;
  [[nodiscard]] graph::Value describe(graph::Value rows) const override;
  /// As RunningController::in_data(), for the state at the start of `row`.
  std::optional<bool> in_data(std::span<const float> row);

 private:
  void write(std::span<const float> values, int first_column, std::span<float> input) const;

  std::shared_ptr<const Controller> controller_;
  std::vector<double> offsets_;
  graph::Evaluator step_;
  graph::Evaluator observe_;
  std::optional<graph::Evaluator> in_data_;
  Matrix states_;
};

}  // namespace inlier
