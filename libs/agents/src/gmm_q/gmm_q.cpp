#include "inlier/agents/gmm_q.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numbers>

#include "inlier/core/error.hpp"
#include "inlier/train/penalty_weight.hpp"

namespace inlier {
namespace {

// Penalties dwarf rewards. Cutting targets off a little below the worst reward's value keeps the
// edge of the data the worst place, without spending every unit on its cliff.
constexpr double kLeastTarget = -0.25;

// A world model's steps are cheap, and the edge of its data takes more and finer units to trace.
GmmQOptions filled_in(GmmQOptions options, const Problem& problem) {
  if (!options.episodes) options.episodes = problem.logs ? 300 : 120;
  if (!options.max_units) options.max_units = problem.logs ? 128 : 35;
  if (options.floor.state.empty()) options.floor.state = {0.065 / std::sqrt(*options.max_units)};
  return options;
}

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

MixtureQ initial_q(const GmmQOptions& options, const Problem& problem, Rng rng) {
  const Spec& spec = problem.spec;
  const Eigen::VectorXd floors = variances(options.floor, spec, "floor");
  MixtureQ q(spec, {floors.begin(), floors.end()}, options.levels,
             std::min(std::max(problem.window, spec.least_window()), 2));
  Gaussian unit{options.initial_weight,
                Eigen::VectorXd::Constant(spec.width() + 1, options.initial_value),
                variances(options.initial, spec, "initial").asDiagonal()};
  for (int index = 0; index < std::min(options.initial_units, *options.max_units); ++index) {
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
    : options_(filled_in(options, problem)),
      discount_(problem.discount),
      penalty_schedule_(problem.penalty_schedule),
      state_size_(problem.spec.state_size()),
      width_(problem.spec.width()),
      forgetting_(forgetting_named(options.forgetting)),
      added_covariance_(variances(options.added, problem.spec, "added").asDiagonal()),
      q_(initial_q(options_, problem, rng.fork("units"))),
      collector_(problem.environment(1), 1, q_.window(), rng.fork("environment")),
      rng_(rng.fork("learning")),
      least_reward_(options.reward_range.empty() ? INFINITY : options.reward_range.front()),
      greatest_reward_(options.reward_range.empty() ? -INFINITY : options.reward_range.back()),
      penalty_weight_(first_penalty_weight(penalty_schedule_)),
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
  if (q_.window() > 1) q_.scale_action(collector_.history().action(0, 1), action);  // As applied.
  q_.scale_state(row_span(outcome.next, 0), std::span(transition_).last(state_size_));
  ++episode_steps_;
  episode_steps_outside_ += outcome.outside[0];

  Result result{outcome.reward[0], outcome.penalty[0], Future::open};
  if (outcome.end[0] == End::terminated) {
    result.future = result.penalty > 0 ? Future::lost : Future::nothing;
  }
  const auto finite = [](float value) { return std::isfinite(value); };
  if (finite(result.reward - result.penalty) && std::ranges::all_of(transition_, finite)) {
    learn(result);
  } else {
    metrics.add("rollout/steps_not_finite", 1);
  }
  if (outcome.end[0] != End::no) end_episode(metrics);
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
double GmmQ::target(std::span<const float> transition, const Result& result) {
  const auto next = transition.last(state_size_);
  double future = 0;
  if (result.future == Future::open) future = std::clamp(q_.value(next), 0.0, 1.0);
  if (result.future == Future::nothing) future = scaled_reward(0);
  const double now = scaled_reward(result.reward - penalty_weight_ * result.penalty);
  return std::max((1 - discount_) * now + discount_ * future, kLeastTarget);
}

void GmmQ::learn(const Result& result) {
  widen_reward_range(result.reward);
  if (result.future == Future::nothing) widen_reward_range(0);
  const double value = target(transition_, result);
  if (options_.trace_rate > 0) follow_traces(value);
  online_step(transition_, value);

  if (options_.replays > 0 || options_.batch_steps > 0) store(result);
  for (int replay = 0; replay < options_.replays; ++replay) {
    const std::int64_t index = rng_.index(std::ssize(results_));
    online_step(stored(index), target(stored(index), results_[index]));
  }
}

// Not in the paper: replacing traces on the units' values. Without a store, news would otherwise
// travel back only one step for each visit.
void GmmQ::follow_traces(double value) {
  Mixture& mixture = q_.mixture();
  const auto given = std::span(transition_).first(width_);
  const double expected = mixture.condition(given).mean;
  std::ranges::copy(given, sample_.begin());
  sample_.back() = static_cast<float>(expected);
  shares_.resize(mixture.size());
  traces_.resize(mixture.size());
  mixture.shares(sample_, shares_);
  for (std::size_t i = 0; i < traces_.size(); ++i) {
    traces_[i] = std::max(discount_ * traces_[i], shares_[i]);
  }
  // A unit's slope can carry `expected` far past any real value; that is no news for the others.
  mixture.raise(traces_, options_.trace_rate * (value - std::clamp(expected, -1.0, 2.0)));
}

void GmmQ::online_step(std::span<const float> transition, double value) {
  const auto given = transition.first(width_);
  std::ranges::copy(given, sample_.begin());
  sample_.back() = static_cast<float>(value);
  const double memory = options_.memory + options_.memory_growth * online_steps_++;  // Eq. 32
  Mixture& mixture = q_.mixture();
  mixture.online_step(sample_, 1 - 1 / memory, forgetting_);
  if (mixture.size() < *options_.max_units &&
      needs_unit(sample_, value - mixture.condition(given).mean)) {
    mixture.add(unit_at(sample_, 1));
  }
}

// Eqs. 27 and 28.
bool GmmQ::needs_unit(std::span<const float> sample, double error) const {
  return std::abs(error) >= options_.error_gate &&
         (!options_.density_gate ||
          q_.mixture().log_density(sample) <= std::log(*options_.density_gate));
}

// Eqs. 29 to 31.
Gaussian GmmQ::unit_at(std::span<const float> sample, double weight) const {
  return {weight, Vector::Map(sample.data(), width_ + 1).cast<double>(), added_covariance_};
}

// Reservoir sampling: a full store stays a uniform sample, so early exploration is not lost.
void GmmQ::store(const Result& result) {
  ++offered_;
  if (std::ssize(results_) < options_.capacity) {
    transitions_.insert(transitions_.end(), transition_.begin(), transition_.end());
    results_.push_back(result);
  } else if (const std::int64_t index = rng_.index(offered_); index < options_.capacity) {
    std::ranges::copy(transition_, transitions_.begin() + index * std::ssize(transition_));
    results_[index] = result;
  }
}

std::span<const float> GmmQ::stored(std::int64_t index) const {
  return std::span(transitions_).subspan(index * transition_.size(), transition_.size());
}

// Fitted Q iteration, with one step of EM as the fit. It clears out stale targets.
void GmmQ::batch_step(bool may_move_unit) {
  Matrix samples(results_.size(), width_ + 1);
  for (Eigen::Index row = 0; row < samples.rows(); ++row) {
    std::ranges::copy(stored(row).first(width_), &samples(row, 0));
    samples(row, width_) = static_cast<float>(target(stored(row), results_[row]));
  }
  Mixture& mixture = q_.mixture();
  mixture.batch_step(samples, 1);
  const bool full = mixture.size() >= *options_.max_units;
  if (full && !may_move_unit) return;

  Eigen::VectorXd errors(samples.rows());
  for (Eigen::Index row = 0; row < samples.rows(); ++row) {
    errors[row] = samples(row, width_) - mixture.condition(stored(row).first(width_)).mean;
  }
  Eigen::Index row = 0;
  const double error = errors.cwiseAbs().maxCoeff(&row);
  const std::span<const float> worst = row_span(samples, row);
  if (!needs_unit(worst, error)) return;
  if (!full) return mixture.add(unit_at(worst, 1));
  // EM alone never moves a unit far, so a poor early placing would last. A quarter of the mean
  // weight lets the moved unit win samples from its new neighbours.
  mixture.put(idlest_unit(samples, errors),
              unit_at(worst, mixture.total_weight() / mixture.size() / 4));
}

// The unit with the least share of the squared error: it has few samples, or easy ones.
int GmmQ::idlest_unit(const Matrix& samples, const Eigen::VectorXd& errors) const {
  Eigen::VectorXd burdens = Eigen::VectorXd::Zero(q_.mixture().size());
  Eigen::VectorXd shares(burdens.size());
  for (Eigen::Index row = 0; row < samples.rows(); ++row) {
    q_.mixture().shares(row_span(samples, row), std::span(shares.data(), shares.size()));
    burdens += errors[row] * errors[row] * shares;
  }
  int idlest = 0;
  burdens.minCoeff(&idlest);
  return idlest;
}

void GmmQ::end_episode(Metrics& metrics) {
  ++episodes_;
  const auto total = static_cast<double>(*options_.episodes);
  penalty_weight_ = penalty_weight_after(
      penalty_schedule_, penalty_weight_,
      {.from = (episodes_ - 1) / total,
       .to = episodes_ / total,
       .outside = static_cast<double>(episode_steps_outside_) / episode_steps_});
  episode_steps_ = 0;
  episode_steps_outside_ = 0;
  traces_.clear();
  for (int step = 0; step < options_.batch_steps && !results_.empty(); ++step) {
    batch_step(step == 0);
  }
  metrics.add("train/units", q_.mixture().size());
}

Progress GmmQ::progress() const { return {episodes_, *options_.episodes, "episodes"}; }

Json GmmQ::choices() const {
  const Deviations& floor = options_.floor;
  return {{"episodes", *options_.episodes},
          {"max_units", *options_.max_units},
          {"floor", {{"state", floor.state}, {"action", floor.action}, {"value", floor.value}}}};
}

void GmmQ::checkpoint(Checkpoint& keep) {
  keep("mixture", q_.mixture());
  keep("collector", collector_);
  keep("rng", rng_);
  keep("episodes", episodes_);
  keep("offered", offered_);
  keep("online_steps", online_steps_);
  keep("least_reward", least_reward_);
  keep("greatest_reward", greatest_reward_);
  keep("penalty_weight", penalty_weight_);
  keep("episode_steps", episode_steps_);
  keep("episode_steps_outside", episode_steps_outside_);
  keep("traces", traces_);
  keep("transitions", transitions_);
  keep("results", results_);
}

}  // namespace inlier
