#include "inlier/agents/polish.hpp"

#include "inlier/train/experience.hpp"

namespace inlier {
namespace {

using kernels::view_of;

// Rewards are formulas with kinks, so their slopes are central differences of this many deviations.
constexpr double kNudge = 0.005;
// Near a choice between two manoeuvres the return is all but discontinuous. Its slope by one
// action, in spans, is cut off here so that such a step cannot drown the rest.
constexpr float kSteepest = 20;
constexpr float kCutSlope = 0.1F;

}  // namespace

void Polish::Options::keys(Keys& key) {
  key("updates", updates,
      "Steps of back-propagation through the world model, after the agent; 0 for none")
      .at_least(0)
      .at_most(1e6);
  key("rate", rate, "Adam's first learning rate").above(0);
  key("steps", steps, "The length of its rollouts").at_least(3).at_most(2000);
}

// A policy with a long memory can set up slow oscillations, which short rollouts would not show.
// It also cancels its own small changes, as it does any offset, and so needs larger ones.
Polish::Options Polish::Options::completed(int window) const {
  Options result = *this;
  result.steps = steps.value_or(std::clamp(4 * window, 80, 400));
  result.rate = rate.value_or(window >= 8 ? 2e-3 : 1e-3);
  result.updates = updates.value_or(400);
  return result;
}

Polish::Polish(const Options& options, const Problem& problem, nn::PolicyWeights start,
               Objective objective, std::vector<Model> models, Rng rng)
    : options_(options.completed(problem.window)),
      problem_(problem),
      objective_(std::move(objective)),
      models_(std::move(models)),
      weights_(start.mlp.size),
      features_(features_for(problem)),
      policy_(problem.spec, features_, start.mlp, weights_.values.data()),
      pass_(start.mlp, kLanes),
      transposed_(pass_.make_transposed()),
      step_gradient_(start.mlp.size),
      rng_(rng) {
  std::ranges::copy(start.values, weights_.values.begin());
}

std::vector<Polish::Step> Polish::roll_out(const Model& model) {
  const std::unique_ptr<Environment> environment = model.environment(kLanes);
  History history(problem_.spec, kLanes, std::max({environment->window(), problem_.window, 2}));
  for (int lane = 0; lane < kLanes; ++lane) environment->reset(lane, rng_, history);
  Outcome outcome(problem_.spec, kLanes);
  Matrix actions(kLanes, problem_.spec.action_size());
  std::vector<bool> running(kLanes, true);
  std::vector<Step> steps;
  while (std::ssize(steps) < *options_.steps) {
    policy_.act(history, actions);
    history.choose(actions);
    environment->step(history, rng_, outcome);
    steps.push_back({history, actions, outcome.next, outcome.penalty, running});
    history.push(outcome.next);
    for (int lane = 0; lane < kLanes; ++lane) {
      // Once a rollout is lost, its slopes favour rushing through the gap in the data, and would
      // teach that to nearby starts that can still be saved. So none of it counts.
      const bool lost = running[lane] && outcome.outside[lane] != 0 && outcome.penalty[lane] > 0;
      for (auto step = steps.begin(); lost && step != steps.end(); ++step)
        step->counted[lane] = false;
      running[lane] = running[lane] && !lost && outcome.end[lane] == End::no;
    }
  }
  return steps;
}

// Everything here is a derivative of the cost, in spans. It reads the newest row, the action
// before it and the next observations.
void Polish::add_reward_slopes(const Step& step, Matrix& d_next, Matrix& d_rows) const {
  const Spec& spec = problem_.spec;
  Matrix rows(kLanes, 2 * spec.width());
  for (int lane = 0; lane < kLanes; ++lane)
    std::ranges::copy(step.history.last(lane, 2), &rows(lane, 0));
  Matrix next = step.next;
  // Set-points change only after the reward is paid.
  const auto setpoints = Eigen::seqN(spec.measured_size(), spec.setpoints.size());
  next(Eigen::placeholders::all, setpoints) =
      rows.rightCols(spec.width())(Eigen::placeholders::all, setpoints);
  History nudged(spec, kLanes, 2);
  const auto add_slope = [&](auto values, int column, auto out) {
    const Vector before = values;
    const auto nudge = static_cast<float>(kNudge * spec.column(column).deviation);
    const auto objective_at = [&](float shift) {
      values = before.array() + shift;
      for (int lane = 0; lane < kLanes; ++lane) {
        std::ranges::copy(row_span(rows, lane),
                          nudged.rewrite(lane, step.history.known(lane)).begin());
      }
      Vector result(kLanes);
      objective_.reward(nudged, next, std::span(result.data(), kLanes));
      return result;
    };
    const Vector below = objective_at(-nudge);
    const Vector slopes =
        (below - objective_at(nudge)) / static_cast<float>(2 * nudge * problem_.reward_span);
    values = before;
    for (int lane = 0; lane < kLanes; ++lane) {
      if (step.counted[lane] && std::isfinite(slopes[lane])) out[lane] += slopes[lane];
    }
  };
  for (int j = spec.state_size(); j < rows.cols(); ++j) {
    const int column = j % spec.width();
    if (column >= spec.observation_size() && column < spec.state_size()) continue;
    add_slope(rows.col(j), column, d_rows.rightCols(rows.cols()).col(j));
  }
  for (int j = 0; j < d_next.cols(); ++j) add_slope(next.col(j), j, d_next.col(j));
}

void Polish::add_penalty_slopes(const Step& step, Matrix& d_next) const {
  std::vector<int> lanes;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (step.counted[lane] && step.penalty[lane] > 0) lanes.push_back(lane);
  }
  for (int j = 0; !lanes.empty() && j < d_next.cols(); ++j) {
    const auto nudge = static_cast<float>(kNudge * problem_.spec.observations[j].deviation);
    Matrix above = step.next(lanes, Eigen::placeholders::all);
    Matrix below = above;
    above.col(j).array() += nudge;
    below.col(j).array() -= nudge;
    d_next(lanes, j) += (objective_.penalty(above) - objective_.penalty(below)) /
                        static_cast<float>(2 * nudge * problem_.reward_span);
  }
}

void Polish::pull_back_policy(const Step& step, bool learn, Matrix& d_rows) {
  const History& history = step.history;
  const Spec& spec = problem_.spec;
  const float* weights = weights_.values.data();
  Matrix inputs(kLanes, features_.size());
  features_.encode(history, inputs);
  pass_.forward(weights, view_of(inputs), {0, kLanes});
  auto d_actions = d_rows.rightCols(spec.action_size());
  for (int j = 0; j < spec.action_size(); ++j) {
    const auto reach = static_cast<float>(spec.actions[j].high - spec.actions[j].low) / 2;
    for (int lane = 0; lane < kLanes; ++lane) {
      float slope = d_actions(lane, j) * reach;
      if (const float cut = step.wanted(lane, j) - history.action(lane)[j]; cut != 0) {
        // A move that was cut short follows the action before it. The network still learns to ask
        // for less, and the more so where a smaller move would be better.
        d_rows(lane, d_rows.cols() - spec.width() - spec.action_size() + j) += d_actions(lane, j);
        slope = (slope * cut > 0 ? slope : 0) + std::copysign(kCutSlope, cut);
      }
      const float unit = std::tanh(pass_.outputs().row(j)[lane]);
      pass_.d_outputs().row(j)[lane] = std::clamp(slope, -kSteepest, kSteepest) * (1 - unit * unit);
    }
  }
  pass_.backward(weights, transposed_, {0, kLanes});
  if (learn) {
    pass_.weight_gradient(view_of(inputs), step_gradient_.data(), 0, 1, [&](int first, int last) {
      for (int i = first; i < last; ++i) weights_.gradient[i] += step_gradient_[i] / kLanes;
    });
  }
  Matrix d_features(features_.size(), kLanes);
  pass_.input_gradient(weights, 0, view_of(d_features));
  d_features.transposeInPlace();
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::span<const float> rows = history.last(lane, features_.window());
    features_.pull_back(rows, row_span(d_features, lane),
                        row_span(d_rows, lane).last(rows.size()).data());
  }
}

void Polish::step(Metrics& /*metrics*/) {
  const Spec& spec = problem_.spec;
  const Model& model = models_[updates_ % std::ssize(models_)];
  const std::vector<Step> steps = roll_out(model);
  pass_.transpose_weights(weights_.values.data(), transposed_);
  std::ranges::fill(weights_.gradient, 0);

  const int older = (steps.front().history.window() - 1) * spec.width();
  Matrix d_rows = Matrix::Zero(kLanes, older + spec.width());
  for (int time = *options_.steps - 1; time >= 0; --time) {
    // One step back: what was the newest row is now the next state.
    d_rows *= static_cast<float>(problem_.discount);
    Matrix d_next = d_rows.middleCols(older, spec.observation_size());
    d_rows.rightCols(older) = d_rows.leftCols(older).eval();
    d_rows.leftCols(spec.width()).setZero();

    add_reward_slopes(steps[time], d_next, d_rows);
    add_penalty_slopes(steps[time], d_next);
    model.pull_back(steps[time].history, d_next, d_rows);
    // The last third only shows what earlier actions lead to; its own would learn to be myopic.
    pull_back_policy(steps[time], 3 * time < 2 * *options_.steps, d_rows);
  }

  const double share = static_cast<double>(updates_++) / *options_.updates;
  if (!std::ranges::all_of(weights_.gradient, [](float slope) { return std::isfinite(slope); }))
    return;
  weights_.clip_gradient(10);
  weights_.begin_step(kernels::cosine_rate(*options_.rate * std::min(1.0, 10 * share), share));
  weights_.apply();
}

void Polish::checkpoint(Checkpoint& keep) {
  keep("weights", weights_);
  keep("rng", rng_);
  keep("updates", updates_);
}

}  // namespace inlier
