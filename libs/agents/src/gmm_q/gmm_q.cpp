#include "inlier/agents/gmm_q.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <numbers>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

constexpr int kPlantEpisodes = 120;
constexpr int kModelEpisodes = 600;

// Penalties dwarf rewards. Cutting targets off a little below the worst reward's value keeps the
// edge of the data the worst place, without spending every unit on its cliff.
constexpr double kLeastTarget = -0.25;

// [n + d + m + 1]
Eigen::VectorXd variances(const Deviations& deviations, const Spec& spec, std::string_view key) {
  Eigen::VectorXd result(spec.width() + 1);
  const auto fill = [&](const std::vector<double>& given, int first, int count, const char* part) {
    if (given.size() != 1 && std::ssize(given) != count) {
      throw InputError("agent.{}.{}: found {} numbers. Give one, or one for each of the {}.", key,
                       part, given.size(), count);
    }
    for (int j = 0; j < count; ++j) result[first + j] = given[j % given.size()];
  };
  fill(deviations.state, 0, spec.state_size(), "state");
  fill(deviations.action, spec.state_size(), spec.action_size(), "action");
  result[spec.width()] = deviations.value;
  return result.cwiseAbs2();
}

MixtureQ initial_q(const GmmQOptions& options, const Spec& spec, Rng rng) {
  const Eigen::VectorXd floors = variances(options.floor, spec, "floor");
  MixtureQ q(spec, {floors.begin(), floors.end()}, options.levels);
  Gaussian unit{options.initial_weight,
                Eigen::VectorXd::Constant(spec.width() + 1, options.initial_value),
                variances(options.initial, spec, "initial").asDiagonal()};
  for (int index = 0; index < options.initial_units; ++index) {
    for (double& mean : unit.mean.head(spec.width())) mean = rng.uniform(-0.5, 0.5);
    q.mixture().add(unit);
  }
  return q;
}

Forgetting forgetting_named(const std::string& name) {
  if (name == "plain") return Forgetting::plain;
  return name == "local" ? Forgetting::local : Forgetting::matched;
}

}  // namespace

GmmQ::GmmQ(const Options& options, const Problem& problem, Rng rng)
    : options_(options),
      discount_(problem.discount),
      penalty_schedule_(problem.penalty_schedule),
      state_size_(problem.spec.state_size()),
      width_(problem.spec.width()),
      total_episodes_(options.episodes.value_or(problem.logs ? kModelEpisodes : kPlantEpisodes)),
      forgetting_(forgetting_named(options.forgetting)),
      added_covariance_(variances(options.added, problem.spec, "added").asDiagonal()),
      q_(initial_q(options, problem.spec, rng.fork("units"))),
      collector_(problem.environment(1), 1, 1, rng.fork("environment")),
      rng_(rng.fork("learning")),
      least_reward_(options.reward_range.empty() ? INFINITY : options.reward_range.front()),
      greatest_reward_(options.reward_range.empty() ? -INFINITY : options.reward_range.back()),
      penalty_weight_(penalty_schedule_ == PenaltySchedule::constant ? 1 : 0),
      transition_(width_ + state_size_),
      sample_(width_ + 1),
      action_(1, problem.spec.action_size()) {
  if (!(discount_ < 1)) throw InputError("discount: gmm-q needs a discount below 1.");
  for (const double floor : q_.mixture().floors().first(width_)) {
    log_cell_ += std::log(2 * std::numbers::pi * floor) / 2;
  }
}

void GmmQ::step(Metrics& metrics) {
  const auto state = std::span(transition_).first(state_size_);
  const auto action = std::span(transition_).subspan(state_size_, width_ - state_size_);
  q_.scale_state(collector_.ready().state(0), state);
  explore(state, action);
  q_.unscale_action(action, row_span(action_, 0));
  const Outcome& outcome = collector_.step(action_, metrics);
  q_.scale_state(row_span(outcome.next, 0), std::span(transition_).last(state_size_));
  ++decisions_;

  Result result{outcome.reward[0], outcome.penalty[0], Future::open};
  if (outcome.end[0] == End::terminated) {
    result.future = result.penalty > 0 ? Future::lost : Future::nothing;
  }
  widen_reward_range(result.reward);
  if (result.future == Future::nothing) widen_reward_range(0);
  left_data_ = left_data_ || outcome.outside[0] != 0;

  learn(transition_, result);
  if (options_.replays > 0 || options_.batch_steps > 0) store(result);
  for (int replay = 0; replay < options_.replays; ++replay) {
    const std::int64_t index = rng_.index(std::ssize(results_));
    learn(stored(index), results_[index]);
  }
  if (outcome.end[0] != End::no) end_episode(metrics, std::exchange(left_data_, false));
}

// Section 5.1: each action's value is drawn from the spread that the mixture gives it.
void GmmQ::explore(std::span<const float> state, std::span<float> action) {
  q_.maximise(state, action, [&](const Conditional& q) {
    const double drawn = q.mean + options_.exploration * std::sqrt(q.variance) * rng_.normal();
    if (options_.novelty == 0) return drawn;
    const double samples_near = q_.mixture().total_weight() * std::exp(q.log_density + log_cell_);
    return drawn + options_.novelty / std::sqrt(1 + samples_near);
  });
}

void GmmQ::widen_reward_range(double reward) {
  if (!options_.reward_range.empty()) return;
  least_reward_ = std::min(least_reward_, reward);
  greatest_reward_ = std::max(greatest_reward_, reward);
}

// While every reward has been the same, it counts as the worst, so that the unknown attracts.
double GmmQ::scaled_reward(double reward) const {
  const double range = greatest_reward_ - least_reward_;
  return (reward - least_reward_) / (range > 0 ? range : 1);
}

// Eq. 1, times 1 - discount, so that values share the rewards' range of [0, 1].
double GmmQ::target(std::span<const float> next, const Result& result) {
  double future = 0;
  if (result.future == Future::open) future = std::clamp(q_.value(next), 0.0, 1.0);
  if (result.future == Future::nothing) future = scaled_reward(0);
  const double now = scaled_reward(result.reward - penalty_weight_ * result.penalty);
  return std::max((1 - discount_) * now + discount_ * future, kLeastTarget);
}

void GmmQ::learn(std::span<const float> transition, const Result& result) {
  std::ranges::copy(transition.first(width_), sample_.begin());
  sample_.back() = static_cast<float>(target(transition.last(state_size_), result));
  const double memory = options_.memory + options_.memory_growth * online_steps_++;  // Eq. 32
  Mixture& mixture = q_.mixture();
  mixture.online_step(sample_, 1 - 1 / memory, forgetting_);
  if (mixture.size() < options_.max_units) {
    consider_unit(sample_, sample_.back() - mixture.condition(transition.first(width_)).mean);
  }
}

// Eqs. 27 to 31.
void GmmQ::consider_unit(std::span<const float> sample, double error) {
  Mixture& mixture = q_.mixture();
  if (std::abs(error) < options_.error_gate) return;
  if (options_.density_gate && mixture.log_density(sample) > std::log(*options_.density_gate)) {
    return;
  }
  mixture.add({1, Vector::Map(sample.data(), width_ + 1).cast<double>(), added_covariance_});
}

// Reservoir sampling: a full store stays a uniform sample, so early exploration is not lost.
void GmmQ::store(const Result& result) {
  if (std::ssize(results_) < options_.capacity) {
    transitions_.insert(transitions_.end(), transition_.begin(), transition_.end());
    results_.push_back(result);
  } else if (const std::int64_t index = rng_.index(decisions_); index < options_.capacity) {
    std::ranges::copy(transition_, transitions_.begin() + index * std::ssize(transition_));
    results_[index] = result;
  }
}

std::span<const float> GmmQ::stored(std::int64_t index) const {
  return std::span(transitions_).subspan(index * transition_.size(), transition_.size());
}

// Fitted Q iteration, with one step of EM as the fit. It clears out stale targets.
void GmmQ::batch_step() {
  Matrix samples(results_.size(), width_ + 1);
  for (Eigen::Index row = 0; row < samples.rows(); ++row) {
    std::ranges::copy(stored(row).first(width_), &samples(row, 0));
    samples(row, width_) = static_cast<float>(target(stored(row).last(state_size_), results_[row]));
  }
  Mixture& mixture = q_.mixture();
  mixture.batch_step(samples, 1);
  if (mixture.size() >= options_.max_units) return;

  Eigen::VectorXd errors(samples.rows());
  for (Eigen::Index row = 0; row < samples.rows(); ++row) {
    errors[row] = samples(row, width_) - mixture.condition(stored(row).first(width_)).mean;
  }
  Eigen::Index worst = 0;
  const double error = errors.cwiseAbs().maxCoeff(&worst);
  consider_unit(row_span(samples, worst), error);
}

void GmmQ::end_episode(Metrics& metrics, bool left_data) {
  ++episodes_;
  const double pace = 2.0 / total_episodes_;
  if (penalty_schedule_ == PenaltySchedule::ramp) {
    penalty_weight_ = std::min(penalty_weight_ + pace, 1.0);
  } else if (penalty_schedule_ == PenaltySchedule::lagrange) {
    penalty_weight_ = std::clamp(penalty_weight_ + pace * (left_data ? 0.99 : -0.01), 0.0, 1.0);
  }
  for (int step = 0; step < options_.batch_steps; ++step) batch_step();
  metrics.add("train/units", q_.mixture().size());
}

Progress GmmQ::progress() const { return {episodes_, total_episodes_, "episodes"}; }

Json GmmQ::choices() const { return {{"episodes", total_episodes_}}; }

void GmmQ::checkpoint(Checkpoint& keep) {
  keep("mixture", q_.mixture());
  keep("collector", collector_);
  keep("rng", rng_);
  keep("episodes", episodes_);
  keep("decisions", decisions_);
  keep("online_steps", online_steps_);
  keep("least_reward", least_reward_);
  keep("greatest_reward", greatest_reward_);
  keep("penalty_weight", penalty_weight_);
  keep("left_data", left_data_);
  keep("transitions", transitions_);
  keep("results", results_);
}

}  // namespace inlier
