#include "inlier/verdict/sign_off_trials.hpp"

#include <fmt/format.h>

#include "inlier/report/text.hpp"
#include "inlier/task/expression.hpp"
#include "inlier/task/terms.hpp"

namespace inlier {
namespace {

constexpr int kMostShown = 12;
constexpr int kMostActionsShown = 4;

// A plant whose actions, about their means, are `gain` times as strong and `delay` steps later.
class Altered final : public Dynamics {
 public:
  Altered(std::shared_ptr<const Dynamics> member, const Spec& spec, float gain, int delay)
      : member_(std::move(member)), spec_(spec), gain_(gain), delay_(delay) {}

  [[nodiscard]] int window() const override { return member_->window() + delay_; }
  void predict(const History& history, int first_lane, Rows next) const override {
    const int window = member_->window();
    History felt(spec_, static_cast<int>(next.rows()), window);
    for (int i = 0; i < felt.lanes(); ++i) {
      float* out = felt.rewrite(i, window).data();
      for (int back = window - 1; back >= 0; --back) {
        out = std::ranges::copy(history.state(first_lane + i, back), out).out;
        for (int j = 0; j < spec_.action_size(); ++j) {
          *out++ = std::lerp(static_cast<float>(spec_.actions[j].mean),
                             history.action(first_lane + i, back + delay_)[j], gain_);
        }
      }
    }
    member_->predict(felt, 0, next);
  }

 private:
  std::shared_ptr<const Dynamics> member_;
  const Spec& spec_;
  float gain_;
  int delay_;
};

// A policy for which one input is lost after a few steps.
class Blinded final : public Policy {
 public:
  Blinded(std::unique_ptr<Policy> policy, const Spec& spec, int column)
      : policy_(std::move(policy)), from_end_(spec.width() - column) {}

  [[nodiscard]] int window() const override { return policy_->window(); }
  void begin(const History& history, int lane) override { policy_->begin(history, lane); }
  void act(const History& history, Rows actions) override {
    constexpr int kStepsWithSight = 5;
    History seen = history;
    for (int lane = 0; steps_ >= kStepsWithSight && lane < seen.lanes(); ++lane)
      seen.rewrite(lane, history.known(lane)).last(from_end_).front() = NAN;
    ++steps_;
    policy_->act(seen, actions);
  }
  [[nodiscard]] graph::Value describe(graph::Value rows) const override {
    return policy_->describe(rows);
  }

 private:
  std::unique_ptr<Policy> policy_;
  int from_end_;
  int steps_ = 0;
};

double total_steps(const std::vector<Rollout>& rollouts) {
  return score(rollouts).steps * static_cast<double>(rollouts.size());
}

double mean_of(const std::string& term, const Spec& spec, const std::vector<Rollout>& rollouts) {
  const Reward reward = reward_from_term(term, spec);
  double sum = 0;
  for (const Rollout& rollout : rollouts) {
    const int steps = rollout.steps;
    const Matrix& path = rollout.path;
    History history(spec, steps, 2);
    for (int step = 0; step < steps; ++step)
      history.start(step, path.middleRows(std::max(step - 1, 0), std::min(step + 1, 2)), 2);
    Vector values(steps);
    reward(history, path.bottomLeftCorner(steps, spec.state_size()),
           std::span(values.data(), steps));
    sum += values.sum();
  }
  return sum / total_steps(rollouts);
}

double mean_move(int column, const std::vector<Rollout>& rollouts) {
  double sum = 0;
  for (const Rollout& rollout : rollouts) {
    const auto values = rollout.path.col(column);
    sum += (values.tail(rollout.steps) - values.head(rollout.steps)).cwiseAbs().sum();
  }
  return sum / total_steps(rollouts);
}

SignOff::Upset upset_of(std::string name, const Task& task, const std::vector<Rollout>& rollouts) {
  const Spec& spec = task.spec;
  SignOff::Upset upset{std::move(name), score(rollouts).reward / score(rollouts).steps};
  for (int j = 0; j < spec.action_size(); ++j) {
    const double range = spec.actions[j].high - spec.actions[j].low;
    if (range > 0)
      upset.travel += mean_move(spec.state_size() + j, rollouts) / range / spec.action_size();
  }
  for (const Rollout& rollout : rollouts) {
    for (int step = 1; step <= rollout.steps; ++step) {
      const auto is_beyond = [&](const Limit& limit) {
        return limit.excess(row_span(rollout.path, step)) > 0;
      };
      upset.beyond_limits += std::ranges::any_of(task.limits, is_beyond) ? 1 : 0;
    }
  }
  upset.beyond_limits /= total_steps(rollouts);
  return upset;
}

// From where each rollout ended, with every input held, and with one of them a little higher.
void find_responses(Policy& policy, const Spec& spec, const std::vector<Rollout>& rollouts,
                    SignOff& sign_off) {
  constexpr double kRise = 0.05;  // Deviations.
  const int inputs = std::min(spec.first_forecast(), kMostShown);
  const int actions = std::min(spec.action_size(), kMostActionsShown);
  const auto count = static_cast<int>(rollouts.size());
  const int window = std::max(policy.window(), spec.least_window());
  History history(spec, count * (inputs + 1), window);
  Matrix states(history.lanes(), spec.state_size());
  for (int lane = 0; lane < history.lanes(); ++lane) {
    Matrix rows = rollouts[lane % count].path;
    if (const int input = lane / count; input < inputs)
      rows(rows.rows() - 1, input) += static_cast<float>(kRise * spec.column(input).deviation);
    history.start(lane, rows, window);
    policy.begin(history, lane);
    states.row(lane) = rows.bottomLeftCorner(1, states.cols());
  }
  Matrix chosen(history.lanes(), spec.action_size());
  sign_off.later_responses.resize(inputs, actions);
  for (int step = 0; step <= SignOff::kResponseSteps; ++step) {
    policy.act(history, chosen);
    for (int i = 0; i < inputs; ++i) {
      const Matrix moved = chosen.middleRows(i * count, count) - chosen.bottomRows(count);
      sign_off.later_responses.row(i) =
          moved.colwise().mean().head(actions) / (kRise * spec.column(i).deviation);
    }
    if (step == 0) sign_off.first_responses = sign_off.later_responses;
    history.choose(chosen);
    history.push(states);
  }
}

}  // namespace

void run_sign_off_trials(const FittedModels& models, const GainTrial& trial,
                         const Contender& controller, Policy& policy, SignOff& sign_off) {
  const Task& task = models.task;
  const Spec& spec = task.spec;
  const std::shared_ptr<const Dynamics> member = models.scoring_members().front();
  const int delay = std::max(1, models.dead_time / 2);
  const auto altered = [&](float gain, int steps) {
    return std::make_shared<Altered>(member, models.logs->spec, gain, steps);
  };
  const auto tried =
      trial.sample(controller, {member, altered(0.5, 0), altered(2, 0), altered(1, delay)});
  const std::vector<std::string> names = {
      "as modelled", "half as strong", "twice as strong",
      fmt::format("{} {} later", delay, delay == 1 ? "step" : "steps")};
  for (std::size_t i = 0; i < names.size(); ++i)
    sign_off.margins.push_back(upset_of(names[i], task, tried[i]));
  sign_off.has_limits = !task.limits.empty();

  const std::vector<Rollout>& before = trial.baseline_sample();
  const std::vector<Rollout>& after = tried.front();
  sign_off.path_before = before.front().path;
  sign_off.path_after = after.front().path;
  sign_off.terms = {
      {"Reward", score(before).reward / score(before).steps, sign_off.margins[0].reward}};
  const std::string& reward = models.settings.reward;
  if (const auto terms = reward.empty() ? std::vector<std::string>() : terms_of(reward);
      terms.size() > 1 && terms.size() <= kMostShown) {
    for (const std::string& term : terms)
      sign_off.terms.push_back({"of which " + report::shortened(term, 80),
                                mean_of(term, spec, before), mean_of(term, spec, after)});
  }
  for (int j = 0; j < std::min(spec.action_size(), kMostShown); ++j) {
    const Variable& action = spec.actions[j];
    const std::string unit = action.unit.empty() ? "" : " (" + action.unit + ")";
    const int column = spec.state_size() + j;
    sign_off.travel.push_back(
        {"Travel of " + action.name + unit, mean_move(column, before), mean_move(column, after)});
  }
  find_responses(policy, spec, after, sign_off);

  // The loss of any observation ends in the same fallback.
  const int n = spec.observation_size();
  sign_off.failures = {sign_off.margins.front()};
  sign_off.failures.front().name = "nothing";
  for (int column = n - 1; column < std::min(spec.measured_size(), n + kMostShown); ++column) {
    const Contender blinded{
        [&] { return std::make_unique<Blinded>(controller.make(), spec, column); }};
    const std::string name = column < n && n > 1 ? "any observation" : spec.column(column).name;
    sign_off.failures.push_back(upset_of(name, task, trial.sample(blinded, {member}).front()));
  }
}

}  // namespace inlier
