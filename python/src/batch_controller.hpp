#pragma once

#include <optional>
#include <vector>

#include "inlier/controller/running_controller.hpp"
#include "inlier/core/error.hpp"

namespace inlier::python {

/// A controller on a batch of plants, each with a state of its own.
class BatchController {
 public:
  using Doubles = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Given = const Eigen::Ref<const Doubles>&;
  using Bits = Eigen::VectorX<std::int64_t>;

  explicit BatchController(std::shared_ptr<const Controller> controller)
      : running_(std::move(controller)) {}

  [[nodiscard]] const Controller& controller() const { return running_.controller(); }
  /// Those of the last forward().
  [[nodiscard]] const Bits& alarms() const { return alarms_; }

  void reset() {
    states_.clear();
    alarms_.resize(0);
  }

  Doubles forward(Given observations) {
    keep_states_for(observations.rows());
    Doubles actions(observations.rows(), controller().spec.action_size());
    alarms_.resize(observations.rows());
    for (Eigen::Index i = 0; i < actions.rows(); ++i)
      alarms_[i] = running_.step(states_[i], row_span(observations, i), row_span(actions, i));
    return actions;
  }

  void observe(Given observations, Given actions) {
    if (actions.rows() != observations.rows())
      throw InputError("expected an action for each of the {} rows.", observations.rows());
    keep_states_for(observations.rows());
    for (Eigen::Index i = 0; i < actions.rows(); ++i)
      running_.observe(states_[i], row_span(observations, i), row_span(actions, i));
  }

  /// A batch of another size than the one that is running is judged with no history.
  Bits status(Given observations) {
    const RunningController::State fresh = running_.fresh_state();
    const bool continues = std::ssize(states_) == observations.rows();
    Bits bits(observations.rows());
    for (Eigen::Index i = 0; i < bits.size(); ++i)
      bits[i] = running_.status(continues ? states_[i] : fresh, row_span(observations, i));
    return bits;
  }

  Bits in_data(Given observations) {
    Bits covered(observations.rows());
    for (Eigen::Index i = 0; i < covered.size(); ++i) {
      const std::optional<bool> answer = running_.in_data(row_span(observations, i));
      if (!answer)
        throw InputError("this policy was learned on-line, so it has no logs and no in_data.");
      covered[i] = *answer ? 1 : 0;
    }
    return covered;
  }

 private:
  void keep_states_for(Eigen::Index rows) {
    if (states_.empty()) states_.assign(rows, running_.fresh_state());
    if (std::ssize(states_) != rows)
      throw InputError("the batch size was {}, and is {}. Call reset().", states_.size(), rows);
  }

  RunningController running_;
  std::vector<RunningController::State> states_;
  Bits alarms_;
};

}  // namespace inlier::python
