#include "inlier/agents/unroll.hpp"

#include <ranges>

#include "inlier/kernels/products.hpp"
#include "inlier/train/experience.hpp"

namespace inlier {
namespace {

using kernels::view_of;

// Rewards are formulas with kinks, so their slopes are central differences of this many deviations.
constexpr double kNudge = 0.005;
// Through an unstable loop, slopes grow with every step back until they overflow. That by one
// action, in spans, is cut off here.
constexpr float kSteepest = 20;
constexpr int kMostPenaltySlopes = 3;
constexpr float kCutSlope = 0.1F;

// What a reward reads: two rows and the next state, whose columns are numbered end to end.
class RewardInputs {
 public:
  RewardInputs(const Spec& spec, int lanes)
      : history(spec, lanes, 2), next(lanes, spec.state_size()), rows_(2 * spec.width()) {}

  // A History keeps its lanes end to end.
  auto column(int j) {
    const bool in_rows = j < rows_;
    return Vector::Map(in_rows ? &history.rewrite(0, history.known(0))[j] : &next(0, j - rows_),
                       next.rows(), Eigen::InnerStride<>(in_rows ? rows_ : next.cols()));
  }

  [[nodiscard]] Vector paid_by(const Reward& reward) const {
    Vector result(next.rows());
    reward(history, next, std::span(result.data(), result.size()));
    return result;
  }

  History history;
  Matrix next;

 private:
  int rows_;
};

// A column is read if the reward changes when it is far off, or not a number.
std::vector<int> columns_read(const Reward& reward, const Spec& spec) {
  const int width = spec.width();
  const int count = 2 * width + spec.state_size();
  RewardInputs inputs(spec, 4);
  for (int lane = 0; lane < 4; ++lane) std::ranges::fill(inputs.history.rewrite(lane, 2), 0);
  const auto mean = [&](int j) { return static_cast<float>(spec.column(j % width).mean); };
  for (int j = 0; j < count; ++j) inputs.column(j).setConstant(mean(j));
  std::vector<int> columns;
  for (int j = 0; j < count; ++j) {
    if (j % width >= spec.observation_size() && j % width < spec.state_size()) continue;
    const auto far = static_cast<float>(1e3 * spec.column(j % width).deviation);
    inputs.column(j) += Eigen::Vector4f(0, far, -far, NAN);
    const Vector rewards = inputs.paid_by(reward);
    inputs.column(j).setConstant(mean(j));
    if (!(rewards.array() == rewards[0]).all()) columns.push_back(j);
  }
  return columns;
}

}  // namespace

Unroll::Network::Network(kernels::Mlp shape, const float* values)
    : mlp(std::move(shape)),
      weights(values),
      transposed(kernels::MlpPass(mlp, 1).make_transposed()),
      first_transposed(mlp.hidden.front().weights.cols, mlp.hidden.front().weights.rows) {}

void Unroll::Network::act(int time, const Matrix& inputs) {
  const auto lanes = static_cast<int>(inputs.rows());
  if (time == std::ssize(passes)) {
    passes.emplace_back(mlp, lanes);
    units.emplace_back();
  }
  passes[time].forward(weights, view_of(inputs), {0, lanes});
  const kernels::ConstView outputs = passes[time].outputs();
  units[time] = Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>(
                    outputs.data, outputs.rows, lanes, Eigen::OuterStride<>(outputs.stride))
                    .array()
                    .tanh();
}

void Unroll::Network::transpose() {
  passes.front().transpose_weights(weights, transposed);
  kernels::transpose(mlp.hidden.front().weights.in(weights), first_transposed.view());
}

void Unroll::Network::pull_back(int time, Matrix& d_inputs) {
  passes[time].backward(weights, transposed, {0, static_cast<int>(d_inputs.rows())});
  kernels::multiply(passes[time].first_deltas(), first_transposed.view(), view_of(d_inputs),
                    {.accumulate = true});
}

Unroll::Unroll(const Problem& problem, const kernels::Mlp& mlp, const float* weights,
               const nn::PolicyWeights* anchor, int lanes)
    : problem_(problem),
      lanes_(lanes),
      features_(features_for(problem)),
      scale_(problem.spec),
      actuators_(problem.spec.width()),
      policy_(mlp, weights),
      gradient_(mlp.size) {
  if (anchor != nullptr) anchor_.emplace(anchor->mlp, anchor->values.data());
  for (int j = problem.spec.state_size(); j < problem.spec.width(); ++j) {
    if (problem.spec.column(j).is_discrete()) actuators_[j].emplace(problem.spec.column(j));
  }
}

void Unroll::forward(const SmoothPlant& plant, int steps, Rng rng) {
  const Spec& spec = problem_.spec;
  Environment& environment = *plant.environment;
  while (rewarded_columns_.size() < plant.terms.size())
    rewarded_columns_.push_back(columns_read(plant.terms[rewarded_columns_.size()], spec));
  History history(spec, lanes_, std::max({environment.window(), problem_.window, 2}));
  for (int lane = 0; lane < lanes_; ++lane) environment.reset(lane, rng, history);
  steps_.resize(steps, {history, Matrix(lanes_, features_.size()),
                        Matrix(lanes_, spec.action_size()), Outcome(spec, lanes_)});
  Vector running = Vector::Ones(lanes_);
  Vector inside = Vector::Ones(lanes_);
  double squares = 0;
  double counted = 0;
  for (int time = 0; time < steps; ++time) {
    Step& step = steps_[time];
    features_.encode(history, step.inputs);
    policy_.act(time, step.inputs);
    const Matrix& units = policy_.units[time];
    for (int j = 0; j < units.rows(); ++j) {
      for (int lane = 0; lane < lanes_; ++lane)
        step.wanted(lane, j) = scale_.to_plant(j, units(j, lane));
    }
    if (anchor_) {
      anchor_->act(time, step.inputs);
      const Vector measured = running.cwiseProduct(inside);
      squares += (units - anchor_->units[time]).colwise().squaredNorm().dot(measured);
      counted += measured.sum() * static_cast<float>(units.rows());
    }
    history.choose(step.wanted);
    environment.step(history, rng, step.outcome);
    step.history = history;
    step.counted = running;
    history.push(step.outcome.next);
    for (int lane = 0; lane < lanes_; ++lane) {
      if (plant.gives_up_outside && running[lane] > 0 && step.outcome.outside[lane] != 0 &&
          step.outcome.penalty[lane] > 0)
        inside[lane] = 0;
      if (step.outcome.end[lane] != End::no) running[lane] = 0;
    }
  }
  // Once a rollout is lost, its slopes favour rushing through the gap in the data, and would teach
  // that to nearby starts that can still be saved. But where most are lost the policy is to blame,
  // and only they can bring it back.
  if (2 * inside.sum() >= static_cast<float>(lanes_)) {
    for (Step& step : steps_) step.counted.array() *= inside.array();
  }
  departure_ = counted > 0 ? squares / counted : 0;
}

Vector Unroll::costs() const {
  Vector total = Vector::Zero(lanes_);
  for (const Step& step : std::views::reverse(steps_)) {
    const Vector cost = Vector::Map(step.outcome.penalty.data(), lanes_) -
                        Vector::Map(step.outcome.reward.data(), lanes_);
    total = step.counted.cwiseProduct(cost) + problem_.discount * total;
  }
  return total / problem_.reward_span;
}

double Unroll::departure() const { return departure_; }

void Unroll::add_reward_slopes(const SmoothPlant& plant, const Step& step, Matrix& d_next,
                               Matrix& d_rows) {
  const Spec& spec = problem_.spec;
  const int width = spec.width();
  const Vector weights = step.counted / -problem_.reward_span;
  if (plant.learned_reward)
    plant.learned_reward(step.history, step.outcome.next, weights, d_rows.rightCols(width), d_next);
  if (plant.moves) plant.moves(step.history, weights, d_rows);
  if (plant.terms.empty()) return;
  RewardInputs inputs(spec, lanes_);
  inputs.next = step.outcome.next;
  for (int lane = 0; lane < lanes_; ++lane) {
    std::ranges::copy(step.history.last(lane, 2),
                      inputs.history.rewrite(lane, step.history.known(lane)).begin());
    // Set-points change only after the reward is paid.
    std::ranges::copy(step.history.state(lane).subspan(spec.measured_size()),
                      row_span(inputs.next, lane).begin() + spec.measured_size());
  }
  const auto add_slopes = [&](const Reward& term, int j) {
    auto values = inputs.column(j);
    const Vector before = values;
    const auto nudge = static_cast<float>(kNudge * spec.column(j % width).deviation);
    // A discrete action is compared with its other levels, so that the price of a start shows.
    const std::optional<Actuator>& actuator = actuators_[j % width];
    const auto moved = [&](float by) {
      return before.unaryExpr(
          [&, by](float value) { return actuator ? actuator->beside(value, by) : value + by; });
    };
    const Vector lower = values = moved(-nudge);
    const Vector below = inputs.paid_by(term);
    values = moved(nudge);
    const Eigen::ArrayXf slopes = (inputs.paid_by(term) - below).array() / (values - lower).array();
    values = before;
    auto out = j < 2 * width ? d_rows.col(d_rows.cols() - 2 * width + j) : d_next.col(j % width);
    out.array() += slopes.isFinite().select(slopes * weights.array(), 0);
  };
  for (std::size_t term = 0; term < plant.terms.size(); ++term) {
    for (const int j : rewarded_columns_[term]) add_slopes(plant.terms[term], j);
  }
}

void Unroll::add_penalty_slopes(const SmoothPlant& plant, const Step& step, Matrix& d_next) const {
  std::vector<int> lanes;
  for (int lane = 0; plant.penalty && lane < lanes_; ++lane) {
    if (step.counted[lane] > 0 && step.outcome.penalty[lane] > 0) lanes.push_back(lane);
  }
  // A density of many columns is costly, so each step takes its turn at a few of them.
  const auto n = static_cast<int>(d_next.cols());
  const int tried = std::min(n, kMostPenaltySlopes);
  const auto time = static_cast<int>(&step - steps_.data());
  const Vector penalty = Vector::Map(step.outcome.penalty.data(), lanes_)(lanes);
  for (int k = 0; !lanes.empty() && k < tried; ++k) {
    const int j = (time * tried + k) % n;
    // Up and down in turn, so that the errors of a one-sided difference cancel.
    const double side = (time * tried + k) / n % 2 == 0 ? 1 : -1;
    const auto nudge = static_cast<float>(side * kNudge * problem_.spec.observations[j].deviation);
    Matrix moved = step.outcome.next(lanes, Eigen::placeholders::all);
    moved.col(j).array() += nudge;
    d_next(lanes, j) += (plant.penalty(moved) - penalty).cwiseProduct(step.counted(lanes)) /
                        static_cast<float>(nudge * problem_.reward_span * tried / n);
  }
}

void Unroll::pull_back_policy(int time, bool learn, float pull, Matrix& d_rows) {
  const Step& step = steps_[time];
  kernels::MlpPass& pass = policy_.passes[time];
  const History& history = step.history;
  const Spec& spec = problem_.spec;
  const Matrix& units = policy_.units[time];
  const Matrix& anchored = anchor_ ? anchor_->units[time] : units;
  auto d_actions = d_rows.rightCols(spec.action_size());
  for (int j = 0; j < spec.action_size(); ++j) {
    const std::optional<Actuator>& actuator = actuators_[spec.state_size() + j];
    for (int lane = 0; lane < lanes_; ++lane) {
      // The plant gets a legal command, and its slope passes straight through that choice.
      const float wanted = actuator ? actuator->legal(step.wanted(lane, j)) : step.wanted(lane, j);
      float slope = d_actions(lane, j) * scale_.reach[j];
      if (const float cut = wanted - history.action(lane)[j]; cut != 0) {
        // A move that was cut short follows the action before it. The network still learns to ask
        // for less, and the more so where a smaller move would be better.
        d_rows(lane, d_rows.cols() - spec.width() - spec.action_size() + j) += d_actions(lane, j);
        slope = (slope * cut > 0 ? slope : 0) + (actuator ? 0 : std::copysign(kCutSlope, cut));
      }
      const float unit = units(j, lane);
      const float tug = step.counted[lane] * 2 * pull * (unit - anchored(j, lane));
      slope = std::clamp(slope, -kSteepest, kSteepest) + tug;
      pass.d_outputs().row(j)[lane] = slope * (1 - unit * unit);
      if (anchor_)
        anchor_->passes[time].d_outputs().row(j)[lane] =
            -tug * (1 - anchored(j, lane) * anchored(j, lane));
    }
  }
  Matrix d_inputs = Matrix::Zero(lanes_, features_.size());
  policy_.pull_back(time, d_inputs);
  if (anchor_ && pull > 0) anchor_->pull_back(time, d_inputs);
  if (learn) pass.add_weight_gradient(view_of(step.inputs), gradient_.data());
  for (int lane = 0; lane < lanes_; ++lane) {
    const std::span<const float> rows = history.last(lane, features_.window());
    features_.pull_back(rows, row_span(d_inputs, lane),
                        row_span(d_rows, lane).last(rows.size()).data());
  }
}

void Unroll::backward(const SmoothPlant& plant, double pull, const Vector& emphasis) {
  for (Step& step : steps_) {
    if (emphasis.size() > 0) step.counted.array() *= emphasis.array();
  }
  const Spec& spec = problem_.spec;
  const auto discount = static_cast<float>(problem_.discount);
  const auto steps = static_cast<int>(steps_.size());
  policy_.transpose();
  if (anchor_) anchor_->transpose();
  std::ranges::fill(gradient_, 0);

  const int older = (steps_.front().history.window() - 1) * spec.width();
  Matrix d_rows = Matrix::Zero(lanes_, older + spec.width());
  const auto typical = static_cast<float>(problem_.reward_mean / (1 - problem_.discount));
  Vector future = Vector::Constant(lanes_, typical);
  for (int time = steps - 1; time >= 0; --time) {
    const Step& step = steps_[time];
    // One step back: what was the newest row is now the next state.
    Matrix d_next = discount * d_rows.middleCols(older, spec.observation_size());
    for (int lane = 0; lane < lanes_; ++lane) {
      const std::span<float> slopes = row_span(d_rows, lane);
      std::shift_right(slopes.begin(), slopes.end(), spec.width());
    }
    d_rows.leftCols(spec.width()).setZero();
    d_rows *= discount;

    if (plant.log_survival) {
      for (int lane = 0; lane < lanes_; ++lane) {
        if (step.outcome.end[lane] != End::no)
          future[lane] = step.outcome.end[lane] == End::terminated ? 0 : typical;
      }
      plant.log_survival(step.history, step.outcome.next,
                         step.counted.cwiseProduct(future) * (-discount / problem_.reward_span),
                         d_rows.rightCols(spec.width()), d_next);
      future = Vector::Map(step.outcome.reward.data(), lanes_) + discount * future;
    }
    add_reward_slopes(plant, step, d_next, d_rows);
    add_penalty_slopes(plant, step, d_next);
    plant.pull_back(step.history, d_next, d_rows);
    // The last third only shows what earlier actions lead to; its own would learn to be myopic.
    pull_back_policy(time, 3 * time < 2 * steps, static_cast<float>(pull), d_rows);
  }
  Vector::Map(gradient_.data(), std::ssize(gradient_)) /= static_cast<float>(lanes_);
}

}  // namespace inlier
