#include "test_channel.hpp"

#include <algorithm>

#include "inlier/core/statistics.hpp"
#include "plausible_plants.hpp"
#include "test_signal.hpp"

namespace inlier {
namespace {

using Basis = TestPlan::Basis;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Input = LinearPlant::Input;

constexpr int kShortestHold = 3;
constexpr int kResponseSteps = 600;
constexpr int kOneIn = 40;  // Of the plausible plants, would cost more than the cautious one.

// The steps in which a response gets well under way. Longer holds mostly add cost, and shorter ones
// hardly move the plant. After a set-point's step the loop takes its time to go all the way.
int rise_time(const VectorXd& response, Input input) {
  const double under_way = response.cwiseAbs().maxCoeff() * (input == Input::offset ? 0.5 : 0.2);
  int steps = 0;
  while (std::abs(response[steps]) < under_way) ++steps;
  return std::max(steps, kShortestHold);
}

// The standard error of the mean size of `errors`, as a share of it.
double relative_error(const VectorXd& errors) {
  constexpr int kStretches = 10;
  const Eigen::Index length = errors.size() / kStretches;
  std::vector<double> sizes(kStretches);
  for (int i = 0; i < kStretches; ++i)
    sizes[i] = errors.segment(i * length, length).cwiseAbs().sum();
  return mean(sizes) > 0 ? deviation(sizes) / std::sqrt(kStretches) / mean(sizes) : 0;
}

}  // namespace

ChannelResponses::ChannelResponses(const TestedPlant& plant, const TestOptions& options,
                                   const TestCost& cost,
                                   const std::optional<std::vector<OwnMoves>>& own, Rng rng)
    : plant_(plant),
      options_(options),
      spec_(plant.logs.spec),
      cost_(cost),
      own_(own),
      input_(options.setpoints ? Input::setpoint : Input::offset),
      rng_(rng) {
  if (own && std::ranges::any_of(*own, &OwnMoves::is_clear))
    fitted_ = LinearPlant::fitted_to(plant.logs);
}

void ChannelResponses::estimate(Channel& channel) const {
  if (!take_fitted_response(channel) && !take_plausible_responses(channel)) guess(channel);
  if (channel.loop == nullptr) return;
  // The hours of the test may be calmer than those of the logs.
  const int observation = channel.signal.observation;
  channel.cautious.col(observation) *= 1 + relative_error(cost_.errors(observation));
}

bool ChannelResponses::take_fitted_response(Channel& channel) const {
  TestPlan::Signal& signal = channel.signal;
  if (!fitted_ || !(*own_)[signal.action].is_clear()) return false;
  std::vector<PidLoop> laws;
  for (const LoggedLoop& loop : plant_.loops) laws.push_back(loop.law);
  channel.likely =
      fitted_->step_response(laws, spec_.action_size(), signal.action, input_, kResponseSteps);
  const VectorXd sizes = channel.likely.col(signal.observation).cwiseAbs();
  // An integrator's response only doubles in twice the time.
  if (!channel.likely.allFinite() ||
      sizes.maxCoeff() > 3 * sizes.head(kResponseSteps / 2).maxCoeff())
    return false;
  channel.cautious = channel.likely * (1 + 1.3 / (*own_)[signal.action].clarity);
  signal.basis = Basis::fitted_model;
  signal.hold = hold_or(rise_time(sizes, input_));
  return true;
}

bool ChannelResponses::take_plausible_responses(Channel& channel) const {
  if (channel.loop == nullptr) return false;
  TestPlan::Signal& signal = channel.signal;
  const std::vector<MatrixXd> responses = plausible_responses(
      cost_.logs(), cost_.errors(signal.observation), channel.loop->law, input_);
  if (responses.empty()) return false;
  std::vector<double> rises;
  rises.reserve(responses.size());
  for (const MatrixXd& path : responses) rises.push_back(rise_time(path.col(0), input_));
  // A hold that suits the quicker of them still moves the slower.
  signal.hold = hold_or(static_cast<int>(quantile(rises, 1.0 / 3)));
  Rng rng = rng_.fork("ranking");
  const VectorXd probe = two_levels(200 * signal.hold, signal.hold, rng);
  std::multimap<double, const MatrixXd*> by_power;
  // Each counts by its power, since a loop is seldom tuned to do nothing.
  MatrixXd weighted = MatrixXd::Zero(responses.front().rows(), 2);
  double total = 0;
  for (const MatrixXd& path : responses) {
    const double power = response_to(probe, path.col(0)).squaredNorm();
    by_power.emplace(power, &path);
    weighted += power * path;
    total += power;
  }
  const auto widened = [&](const MatrixXd& path) {
    MatrixXd all = MatrixXd::Zero(path.rows(), spec_.width());
    all.col(signal.observation) = path.col(0);
    all.col(spec_.state_size() + signal.action) = path.col(1);
    return all;
  };
  channel.likely = widened(weighted / total);
  channel.cautious = widened(*std::next(by_power.rbegin(), std::ssize(by_power) / kOneIn)->second);
  // These logs say nothing of coupling. Each other signal may add a quarter to the variance.
  channel.cautious.col(signal.observation) *= std::sqrt(1 + 0.25 * (spec_.action_size() - 1));
  signal.basis = Basis::error_spectrum;
  return true;
}

// With no model, all that can be said is that the moves are small beside the logged ones.
void ChannelResponses::guess(Channel& channel) const {
  constexpr int kUsualHold = 10;
  channel.likely = MatrixXd::Zero(1, spec_.width());
  channel.likely(0, spec_.state_size() + channel.signal.action) =
      options_.setpoints ? channel.loop->law.gain + channel.loop->law.integral : 1;
  channel.cautious = channel.likely;
  channel.signal.hold = hold_or(kUsualHold);
}

int ChannelResponses::hold_or(int steps) const {
  const auto longest = std::max<std::int64_t>(plant_.logs.rows.rows() / kLeastHolds, kShortestHold);
  return options_.hold.value_or(static_cast<int>(std::min<std::int64_t>(steps, longest)));
}

}  // namespace inlier
