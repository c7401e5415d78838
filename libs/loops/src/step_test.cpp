#include "inlier/loops/step_test.hpp"

#include <algorithm>

#include "inlier/core/error.hpp"
#include "test_channel.hpp"
#include "test_signal.hpp"

namespace inlier {
namespace {

using Basis = TestPlan::Basis;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kMostOfRange = 0.1;
constexpr double kWantedClarity = 100;  // A 95% interval of 2%.
constexpr double kTooRough = 0.15;
constexpr std::int64_t kLeastRows = 1000;
constexpr int kRamps = 3;

// Two digits, rounded down, so that it can be typed in.
double rounded(double amplitude) {
  const double unit = std::pow(10, std::floor(std::log10(amplitude)) - 1);
  return unit * std::floor(amplitude / unit + 1e-9);
}

class Planner {
 public:
  Planner(const TestedPlant& plant, const TestOptions& options, Rng rng)
      : plant_(plant),
        options_(options),
        spec_(plant.logs.spec),
        rng_(rng),
        cost_(plant),
        own_(measure_own_moves(plant.logs, plant.loops)),
        responses_(plant, options, cost_, own_, rng) {
    plan_.notes = cost_.notes;
  }

  TestPlan plan() && {
    for (int action = 0; action < spec_.action_size(); ++action) add_channel(action);
    if (channels_.empty()) {
      throw InputError(
          "{}",
          options_.setpoints
              ? "--setpoints: no PID loop was found in the logs, so the effect of a set-point "
                "is unknown. Plan offsets on the actions, without this option."
              : "no action can take an offset. Give one that never moved a min and a max. For an "
                "on/off action, move the thresholds at which it switches every few cycles.");
    }
    std::vector<int> holds;
    holds.reserve(channels_.size());
    for (const Channel& channel : channels_) holds.push_back(channel.signal.hold);
    trial_ = uncorrelated_signals(cost_.logs().rows.rows(), holds, rng_.fork("signals"));
    choose_amplitudes();
    const std::int64_t rows = choose_length();
    MatrixXd moves = uncorrelated_signals(rows, holds, rng_.fork("signals"));
    for (int j = 0; j < moves.cols(); ++j) {
      TestPlan::Signal& signal = channels_[j].signal;
      signal.amplitude = rounded(signal.amplitude);
      if (const double gained = evidence_in_a_row(channels_[j]); gained > 0) {
        signal.precision =
            1.96 / std::sqrt(evidence(signal.action) + gained * static_cast<double>(rows));
      }
      if (signal.precision > kTooRough) {
        plan_.notes.push_back(fmt::format(
            "That may not be enough for {}. Allow a higher --cost or more --rows{}, or plan again "
            "from the logs of this test.",
            signal.name, options_.setpoints ? ", move the action itself" : ""));
      }
      moves.col(j) = signal.amplitude * moves.col(j) + ramp(channels_[j], rows);
      plan_.signals.push_back(signal);
      note_uncovered_target(channels_[j]);
    }
    plan_.moves = moves.cast<float>();
    if (std::ranges::count(plan_.signals, Basis::none, &TestPlan::Signal::basis) == 0) {
      plan_.likely = cost_of(&Channel::likely);
      plan_.cautious = cost_of(&Channel::cautious);
    }
    return std::move(plan_);
  }

 private:
  void add_channel(int action) {
    const Variable& variable = spec_.actions[action];
    Channel channel{{.action = action, .name = variable.name}, loop_of(plant_.loops, action)};
    if (options_.setpoints && channel.loop == nullptr) {
      plan_.notes.push_back(
          fmt::format("No loop was found for {}, so it is not tested.", variable.name));
      return;
    }
    if (variable.is_discrete() || !(variable.high > variable.low)) {
      plan_.notes.push_back(fmt::format(
          "{} is not tested: {}.", variable.name,
          variable.is_discrete()
              ? "it takes no small offsets. Move the thresholds at which it switches instead"
              : "it never moved. Give it a min and a max"));
      return;
    }
    if (own_) channel.signal.observation = (*own_)[action].observation;
    if (channel.loop != nullptr) channel.signal.observation = channel.loop->law.target.observation;
    responses_.estimate(channel);
    if (options_.setpoints) {
      const std::optional<int> column = setpoint_column(channel);
      channel.signal.name = column ? spec_.column(*column).name
                                   : spec_.column(channel.signal.observation).name + "_setpoint";
      if (column) channel.likely.col(*column).setOnes();
      if (column) channel.cautious.col(*column).setOnes();
    }
    channels_.push_back(std::move(channel));
  }

  [[nodiscard]] const Target* target_of(const Channel& channel) const {
    const auto target =
        std::ranges::find(spec_.targets, channel.signal.observation, &Target::observation);
    return target == spec_.targets.end() ? nullptr : &*target;
  }

  [[nodiscard]] std::optional<int> setpoint_column(const Channel& channel) const {
    for (const Target* target : {&channel.loop->law.target, target_of(channel)}) {
      if (target != nullptr && std::abs(target->slope - 1) < 1e-3) return target->source;
    }
    return std::nullopt;
  }

  // What the actuator allows.
  void bound_amplitude(Channel& channel) const {
    TestPlan::Signal& signal = channel.signal;
    const int column = spec_.state_size() + signal.action;
    const Variable& action = spec_.column(column);
    const double jump = channel.cautious.col(column)
                            .head(std::min<Eigen::Index>(signal.hold, channel.cautious.rows()))
                            .cwiseAbs()
                            .maxCoeff();
    signal.amplitude = HUGE_VAL;
    const auto keep_under = [&](double most, const std::string& reason) {
      if (!(most > 0 && most / jump < signal.amplitude)) return;
      signal.amplitude = most / jump;
      signal.bound_by = reason;
    };
    keep_under(kMostOfRange * (action.high - action.low), "a tenth of the range of " + action.name);
    keep_under(action.max_change / 2, "the max_change of " + action.name);
    if (signal.basis == Basis::none)
      keep_under(std::sqrt(options_.error_rise) * action.deviation,
                 "the logged moves of " + action.name);
  }

  // Shrinks these channels alike, until their effect at the present amplitudes draws no objection.
  void shrink(std::span<Channel> channels, const MatrixXd& effect) const {
    constexpr int kRounds = 12;
    std::string objection = cost_.objection(effect, options_.error_rise);
    if (objection.empty()) return;
    double low = 1e-4;
    double high = 1;
    for (int round = 0; round < kRounds; ++round) {
      const double middle = std::sqrt(low * high);
      const std::string found = cost_.objection(middle * effect, options_.error_rise);
      (found.empty() ? low : high) = middle;
      if (!found.empty()) objection = found;
    }
    for (Channel& channel : channels) {
      channel.signal.amplitude *= low;
      if (channels.size() == 1 || low < 0.9) channel.signal.bound_by = objection;
    }
  }

  void choose_amplitudes() {
    MatrixXd together = MatrixXd::Zero(trial_.rows(), spec_.width());
    for (int j = 0; j < trial_.cols(); ++j) {
      Channel& channel = channels_[j];
      const MatrixXd effect = response_to(trial_.col(j), channel.cautious);
      bound_amplitude(channel);
      shrink(std::span(&channel, 1), channel.signal.amplitude * effect);
      together += channel.signal.amplitude * effect;
    }
    shrink(channels_, together);
  }

  // Evidence is the square of clarity, and adds up over rows.
  [[nodiscard]] double evidence(int action) const {
    return own_ && (*own_)[action].is_clear() ? std::pow((*own_)[action].clarity, 2) : 0;
  }

  [[nodiscard]] double evidence_in_a_row(const Channel& channel) const {
    const TestPlan::Signal& signal = channel.signal;
    if (!own_ || signal.basis == Basis::none) return 0;
    double clearest = 0;
    for (const auto& [steps, noise] : (*own_)[signal.action].noise) {
      // By then the signal has often switched back.
      const double lasting = 1 - static_cast<double>(steps) / (3 * signal.hold);
      clearest =
          std::max(clearest, lasting * std::abs(channel.likely(steps, signal.observation)) / noise);
    }
    return std::pow(2 * signal.amplitude * clearest, 2) / signal.hold;
  }

  // An action that needs fewer rows than another gets a smaller signal.
  std::int64_t choose_length() {
    const auto logged = static_cast<double>(plant_.logs.rows.rows());
    std::vector<double> needed;
    // Models weigh all rows alike, so a test must not be lost among the logs.
    double rows = std::max<double>(kLeastRows, logged / 4);
    for (const Channel& channel : channels_) {
      const double held = evidence(channel.signal.action);
      const double wanted =
          std::max(kWantedClarity * kWantedClarity, options_.more_evidence * held);
      const double gained = evidence_in_a_row(channel);
      needed.push_back(gained > 0 ? std::max(wanted - held, 1.0) / gained : logged);
      rows = std::max({rows, needed.back(), 1.0 * kLeastHolds * channel.signal.hold});
    }
    const double most = std::ranges::max(needed);
    for (std::size_t j = 0; j < channels_.size(); ++j) {
      TestPlan::Signal& signal = channels_[j].signal;
      if (evidence(signal.action) == 0 || 2 * needed[j] > std::min(most, logged)) continue;
      signal.amplitude *= std::max(0.5, std::sqrt(needed[j] / std::min(most, logged)));
      signal.bound_by = "what the logs already show";
    }
    if (options_.rows) return *options_.rows;
    if (logged < kLeastRows) {
      plan_.notes.push_back(
          fmt::format("The test is no longer than the logs, and a model needs {} rows or more. Ask "
                      "for them with --rows.",
                      kLeastRows));
    }
    return static_cast<std::int64_t>(std::min(rows, logged));
  }

  // The lowest and the highest value that the reward may ask of the channel's observation, where
  // the logs do not cover them.
  [[nodiscard]] std::optional<std::pair<double, double>> uncovered(const Channel& channel) const {
    const Target* const target = target_of(channel);
    if (channel.loop == nullptr || target == nullptr) return std::nullopt;
    const Variable& source = spec_.column(target->source);
    const auto [low, high] = std::minmax({target->offset + target->slope * source.low,
                                          target->offset + target->slope * source.high});
    const Variable& observation = spec_.observations[target->observation];
    if (low >= observation.low && high <= observation.high) return std::nullopt;
    return std::pair(low, high);
  }

  void note_uncovered_target(const Channel& channel) {
    const auto range = uncovered(channel);
    if (!range) return;
    const Variable& observation = spec_.observations[channel.signal.observation];
    plan_.notes.push_back(fmt::format(
        "The reward asks for {} from {:.4g} to {:.4g}, and it was logged from {:.4g} to {:.4g}. {}",
        observation.name, range->first, range->second, observation.low, observation.high,
        options_.setpoints && options_.reach_targets
            ? "The plan also ramps the set-point that way, as far as the limits allow. The cost "
              "includes that, and no model has checked the plant there."
            : "Small steps do not go there. `inlier step-test RUN --setpoints` adds ramps that "
              "do."));
  }

  // Slow triangles from today's set-point to either end of what is uncovered.
  [[nodiscard]] VectorXd ramp(const Channel& channel, std::int64_t rows) const {
    VectorXd result = VectorXd::Zero(rows);
    const auto range = uncovered(channel);
    if (!range || !options_.setpoints || !options_.reach_targets) return result;
    const int y = channel.signal.observation;
    const VectorXd errors = cost_.errors(y);
    const double now = cost_.logs().rows(errors.size() - 1, y) + errors[errors.size() - 1];
    auto [low, high] = *range;
    for (const TestedPlant::Limit& limit : plant_.limits) {
      if (limit.observation != y) continue;
      const double swing = errors.cwiseAbs().maxCoeff() + channel.signal.amplitude;
      low = std::max(low, limit.low + swing);
      high = std::min(high, limit.high - swing);
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      const double turns = kRamps * static_cast<double>(row) / static_cast<double>(rows);
      const double way = 1 - 4 * std::abs(std::remainder(turns - 0.25, 1));
      result[row] = way * std::max(way > 0 ? high - now : now - low, 0.0);
    }
    return result;
  }

  [[nodiscard]] TestPlan::Cost cost_of(MatrixXd Channel::* response) const {
    MatrixXd effect = MatrixXd::Zero(trial_.rows(), spec_.width());
    for (int j = 0; j < trial_.cols(); ++j) {
      const Channel& channel = channels_[j];
      effect += response_to(channel.signal.amplitude * trial_.col(j) + ramp(channel, trial_.rows()),
                            channel.*response);
    }
    return cost_.of(effect);
  }

  const TestedPlant& plant_;
  const TestOptions& options_;
  const Spec& spec_;
  Rng rng_;
  TestCost cost_;
  std::optional<std::vector<OwnMoves>> own_;
  ChannelResponses responses_;
  std::vector<Channel> channels_;
  MatrixXd trial_;  // Signals of amplitude 1, as long as the logs that the cost is tried on.
  TestPlan plan_;
};

}  // namespace

TestPlan plan_test(const TestedPlant& plant, const TestOptions& options, Rng rng) {
  return Planner(plant, options, rng).plan();
}

}  // namespace inlier
