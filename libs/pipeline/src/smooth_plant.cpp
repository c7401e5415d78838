#include "smooth_plant.hpp"

#include "inlier/task/move_cost.hpp"
#include "inlier/task/terms.hpp"

namespace inlier {

bool has_slopes(const FittedModels& models) {
  const Spec& spec = models.task.spec;
  // The model of terminations knows the plant's own columns alone.
  const bool ends_unseen = models.outcomes.termination && spec.state_size() > spec.measured_size();
  return models.members().front()->pull_back(1) && !ends_unseen;
}

SmoothPlant smooth_plant(const FittedModels& models, LearnedPlant model,
                         const PenaltyOptions& penalty, int lanes) {
  // A tape borrows from its member.
  const std::shared_ptr<const Dynamics> original = model.members.front();
  if (auto tape = original->taped()) model.members = {std::move(tape)};
  const Dynamics& member = *model.members.front();
  const auto faults =
      std::make_shared<ActuatorFaults>(model.spec, lanes, member.window(), model.faults);
  const Penalty cost = models.penalty(penalty);
  SmoothPlant plant{.environment = cost.around(make_model_environment(model, lanes, faults), lanes),
                    .pull_back =
                        [original, faults, slopes = member.pull_back(lanes)](
                            const History& history, const Matrix& d_next, Matrix& d_rows) {
                          const History& received = faults->received(history);
                          if (&received == &history) return slopes(history, d_next, d_rows);
                          Matrix d_received = Matrix::Zero(
                              d_rows.rows(), received.window() * std::ssize(received.row(0)));
                          slopes(received, d_next, d_received);
                          faults->pull_back(d_received, d_rows);
                        },
                    .penalty = cost,
                    // In many dimensions the edge is a quantile, which the logs cross too.
                    .gives_up_outside = models.region->is_mapped()};
  const auto& [reward, termination] = models.outcomes;
  if (termination) plant.log_survival = std::bind_front(&StepModel::add_slopes, &*termination);
  if (reward && model.spec.state_size() == model.spec.measured_size()) {
    plant.learned_reward = std::bind_front(&StepModel::add_slopes, &*reward);
  } else if (reward) {
    plant.terms = {models.reward()};
  } else {
    // Each reads few columns, so the work grows with the formula's length and not its square.
    for (const std::string& term : terms_of(models.settings.reward))
      plant.terms.push_back(reward_from_term(term, models.task.spec));
  }
  if (const auto price = static_cast<float>(penalty.move_cost.value_or(0)); price > 0) {
    plant.moves = [&spec = models.task.spec, price](const History& history, const Vector& weights,
                                                    Matrix& d_rows) {
      add_move_slopes(spec, history, price * weights, d_rows);
    };
  }
  return plant;
}

}  // namespace inlier
