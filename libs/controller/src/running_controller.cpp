#include "inlier/controller/running_controller.hpp"

#include <algorithm>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

using Signals = std::vector<Nameplate::Signal>;

void subtract_offsets(std::span<const double> values, const Signals& signals,
                      std::span<float> out) {
  if (values.size() != signals.size())
    throw Error("a controller takes {} values, and was given {}", signals.size(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    out[i] = static_cast<float>(values[i] - signals[i].offset);
}

}  // namespace

RunningController::RunningController(std::shared_ptr<const Controller> controller)
    : controller_(std::move(controller)),
      step_(controller_->graph, "step"),
      observe_(controller_->graph, "observe"),
      status_(controller_->graph, "status") {
  if (controller_->graph.defines("in_data")) in_data_.emplace(controller_->graph, "in_data");
}

int RunningController::step(State& state, std::span<const double> observation,
                            std::span<double> action) {
  const Nameplate& nameplate = controller_->nameplate;
  subtract_offsets(observation, nameplate.inputs, step_.input(0));
  std::ranges::copy(state, step_.input(1).begin());
  step_.run();
  for (std::size_t j = 0; j < action.size(); ++j)
    action[j] = step_.output(0)[j] + nameplate.actions[j].offset;
  std::ranges::copy(step_.output(1), state.begin());
  return static_cast<int>(step_.output(2)[0]);
}

void RunningController::observe(State& state, std::span<const double> observation,
                                std::span<const double> action) {
  subtract_offsets(observation, controller_->nameplate.inputs, observe_.input(0));
  std::ranges::copy(state, observe_.input(1).begin());
  subtract_offsets(action, controller_->nameplate.actions, observe_.input(2));
  observe_.run();
  std::ranges::copy(observe_.output(0), state.begin());
}

int RunningController::status(const State& state, std::span<const double> observation) {
  subtract_offsets(observation, controller_->nameplate.inputs, status_.input(0));
  std::ranges::copy(state, status_.input(1).begin());
  status_.run();
  return static_cast<int>(status_.output(0)[0]);
}

std::optional<bool> RunningController::in_data(std::span<const double> observation) {
  if (!in_data_) return std::nullopt;
  subtract_offsets(observation, controller_->nameplate.inputs, in_data_->input(0));
  in_data_->run();
  return in_data_->output(0)[0] != 0;
}

// Rollouts have no use for the alarms, and so for the region, unless it decides the action.
DeployedPolicy::DeployedPolicy(std::shared_ptr<const Controller> controller, Units units)
    : controller_(std::move(controller)),
      step_(controller_->graph, "step", /*outputs=*/2),
      observe_(controller_->graph, "observe") {
  if (controller_->graph.defines("in_data")) in_data_.emplace(controller_->graph, "in_data");
  for (const Signals* signals : {&controller_->nameplate.inputs, &controller_->nameplate.actions}) {
    for (const Nameplate::Signal& signal : *signals)
      offsets_.push_back(units == Units::of_a_plant ? signal.offset : 0);
  }
}

void DeployedPolicy::write(std::span<const float> values, int first_column,
                           std::span<float> input) const {
  for (std::size_t i = 0; i < input.size(); ++i)
    input[i] = static_cast<float>(values[i] - offsets_[first_column + i]);
}

void DeployedPolicy::begin(const History& history, int lane) {
  if (states_.rows() != history.lanes())
    states_.setZero(history.lanes(), controller_->state_size());
  states_.row(lane).setZero();
  for (int back = std::min(history.known(lane), std::max(window(), 2)) - 1; back > 0; --back) {
    write(history.state(lane, back), 0, observe_.input(0));
    std::ranges::copy(row_span(states_, lane), observe_.input(1).begin());
    write(history.action(lane, back), spec().state_size(), observe_.input(2));
    observe_.run();
    std::ranges::copy(observe_.output(0), &states_(lane, 0));
  }
}

void DeployedPolicy::act(const History& history, Rows actions) {
  if (states_.rows() != history.lanes()) throw Error("a deployed policy acts before it has begun");
  const int inputs = spec().state_size();
  for (int lane = 0; lane < history.lanes(); ++lane) {
    write(history.state(lane), 0, step_.input(0));
    std::ranges::copy(row_span(states_, lane), step_.input(1).begin());
    step_.run();
    for (int j = 0; j < actions.cols(); ++j)
      actions(lane, j) = static_cast<float>(step_.output(0)[j] + offsets_[inputs + j]);
    std::ranges::copy(step_.output(1), &states_(lane, 0));
  }
}

std::optional<bool> DeployedPolicy::in_data(std::span<const float> row) {
  if (!in_data_) return std::nullopt;
  write(row, 0, in_data_->input(0));
  in_data_->run();
  return in_data_->output(0)[0] != 0;
}

graph::Value DeployedPolicy::describe(graph::Value /*rows*/) const {
  throw Error("a deployed policy is exported as its Controller");
}

}  // namespace inlier
