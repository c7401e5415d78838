// One step on the plant: screen the readings, extend the history, ask the policy, guard its answer.
#include "controller_graph.hpp"

#include <limits>
#include <numeric>

#include "inlier/core/actuator.hpp"
#include "inlier/core/agent.hpp"
#include "inlier/core/features.hpp"

namespace inlier {
namespace {

using graph::Value;

constexpr float kAny = std::numeric_limits<float>::max();
constexpr double kMostCounted = 1e7;  // Counters stop where float32 is still exact.

// What a controller remembers.
struct State {
  Value started;
  Value failing;  // Steps in a row in which the policy could not act.
  Value missed;   // [1, S]: steps since each input's last good reading.
  Value seen;     // [1, S]: whether there has been one.
  Value past;     // The rows before this step, oldest first. They hold no failed reading.
  std::optional<Value> sensors;

  [[nodiscard]] Value flat() const {
    std::vector parts = {started, failing, missed, seen, past.flat()};
    if (sensors) parts.push_back(sensors->flat());
    return beside(parts);
  }
};

// This step's readings, once they are screened and in the history.
struct Screened {
  Value faults;   // [1, S]
  Value current;  // [1, S]: the readings, with a stand-in for each that failed.
  Value blind;    // Whether one failed that the policy cannot do without.
  Value outside;
  State state;  // Its `past` still ends with the step before.
};

class Builder {
 public:
  Builder(const graph::Graph& policy, const Spec& spec, const Safeguards& safeguards)
      : policy_(policy),
        spec_(spec),
        guards_(safeguards),
        accepted_(safeguards.accepted ? *safeguards.accepted : spec),
        window_(std::max(window_of(policy), accepted_.least_window())),
        remembered_(std::max(window_ - 1, 1)),
        inputs_(spec.state_size()),
        measured_(spec.measured_size()),
        actions_(spec.action_size()),
        reversion_(inputs_),
        dispensable_(inputs_) {
    for (int j = 0; j < inputs_; ++j)
      input_means_.push_back(static_cast<float>(spec.column(j).mean));
    for (const Variable& action : accepted_.actions) {
      resting_.push_back(static_cast<float>(action.resting()));
      has_rest_times_.push_back(std::max(action.min_on, action.min_off) > 1 ? 1 : 0);
    }
    std::fill(dispensable_.begin() + spec.first_forecast(), dispensable_.end(), 1);
    for (int j = spec.observation_size(); guards_.sensors && j < measured_; ++j) {
      if (spec.column(j).ahead == 0) reversion_[j] = guards_.sensors->reversion[j];
      dispensable_[j] = 1;
    }
  }

  graph::Graph build() && {
    const Value observation = graph_.input("observation", 1, inputs_);
    const Value state = graph_.input("state", 1, state_size());
    define_step(observation, state);
    define_observe(observation, state);
    define_act();
    if (guards_.covers) {
      const Value covered = guards_.covers(observation.middle_cols(0, measured_));
      graph_.define("in_data", {observation}, {covered && all(are_valid(observation))});
    }
    return std::move(graph_);
  }

 private:
  void define_step(Value observation, Value state) {
    Screened now = screen(observation, unpacked(state), graph_.constant(resting_, 1, actions_));
    const Value last = now.state.past.block(remembered_ - 1, inputs_, 1, actions_);
    const Value chosen = choose(now.state.past, now.current, last);
    const Value broken = !all(is_finite(chosen));
    now.state.failing = counted(now.state.failing, now.blind || broken);
    const Value action = guarded(chosen, now.state.past, now.blind || broken, now.outside,
                                 now.state.failing > guards_.hold_steps);
    graph_.define("step", {observation, state},
                  {action, advanced(now, action), alarms(observation, now, broken), now.faults});
    graph_.define("status", {observation, state},
                  {alarms(observation, now, graph_.filled(0, 1, 1))});
  }

  void define_observe(Value observation, Value state) {
    const Value action = graph_.input("action", 1, actions_);
    const Value known = is_finite(action);
    // A rest time runs from the first row that is known.
    Screened now = screen(observation, unpacked(state),
                          where(known, where(has_rest_times_, resting_, action), resting_));
    now.state.failing = counted(now.state.failing, now.blind);
    const Value last = now.state.past.block(remembered_ - 1, inputs_, 1, actions_);
    graph_.define("observe", {observation, state, action},
                  {advanced(now, where(known, action, last))});
  }

  // With no state there are no tests over time, and a failed reading is always in its first step.
  void define_act() {
    const Value observations = graph_.input("observations", window_, inputs_);
    const Value actions = graph_.input("actions", remembered_, actions_);
    const Value newest = observations.row(window_ - 1);
    const Value failed = !are_valid(newest);
    const Value current = within_range(where(failed, input_means_, newest));
    const Value older = observations.middle_rows(0, remembered_);
    const Value applied = where(is_finite(actions), actions, resting_);
    const Value past =
        graph::beside({within_range(where(are_valid(older), older, current)), applied});
    const Value last = applied.row(remembered_ - 1);
    const Value chosen = choose(past, current, last);
    const Value unable = is_blind(failed) || !all(is_finite(chosen));
    const Value hold_is_over = graph_.filled(guards_.hold_steps == 0 ? 1 : 0, 1, 1);
    graph_.define("act", {observations, actions},
                  {guarded(chosen, past, unable, is_outside(newest, current), hold_is_over)});
  }

  // `first_action` is what the plant rested under before the first row.
  Screened screen(Value observation, const State& was, Value first_action) {
    const Value resting = graph::beside({graph_.constant(input_means_, 1, inputs_), first_action});
    const Value last_row = where(was.started, was.past.row(remembered_ - 1), resting);
    State now = was;
    Value faults = !is_finite(observation);
    if (guards_.sensors) {
      const auto measured = [&](Value row) { return row.middle_cols(0, measured_); };
      const auto judged = guards_.sensors->judge(
          measured(observation), last_row, measured(was.missed), measured(was.seen), *was.sensors);
      now.sensors = judged.memory;
      faults = over_measured(judged.faults, faults);
    }
    if (!spec_.forecasts.empty()) faults = max(faults, !are_valid(observation) && is_forecast());
    const Value before = last_row.columns(predecessors());
    const Value stand_in = before + (input_means_ - before) * reversion_;
    const Value current = within_range(where(faults, stand_in, observation));

    // After a long gap the stand-ins say nothing of the plant, and would look like a sudden move.
    const int long_gap =
        std::min(remembered_, guards_.hold_steps > 0 ? guards_.hold_steps + 1 : window_);
    const Value returns = !faults && (!was.seen || (was.missed >= long_gap));
    const Value anew = !was.started || graph::beside({returns, graph_.filled(0, 1, actions_)});
    now.past = where(anew, graph::beside({current, first_action}), was.past);
    now.started = graph_.filled(1, 1, 1);
    now.missed = counted(was.missed, faults);
    now.seen = was.seen || !faults;
    return {faults, current, is_blind(faults), is_outside(observation, current), now};
  }

  // The policy's answer, before any guard.
  Value choose(Value past, Value current, Value last) {
    const ActionScale wide(accepted_);
    std::vector low(inputs_, -kAny);
    std::vector high(inputs_, kAny);
    low.insert(low.end(), wide.low.begin(), wide.low.end());
    high.insert(high.end(), wide.high.begin(), wide.high.end());
    const Value newest = graph::beside({current, last});
    const int older = window_of(policy_) - 1;
    const Value rows = clamp(
        older > 0 ? graph::stacked({past.middle_rows(remembered_ - older, older), newest}) : newest,
        low, high);
    const Value chosen = graph_.call(policy_, "act", {rows})[0];
    if (guards_.trim == 0 || older == 0) return chosen;
    return chosen + integral_action(policy_, spec_, guards_, rows, chosen);
  }

  Value guarded(Value chosen, Value past, Value unable, Value outside, Value hold_is_over) {
    const Value last = past.block(remembered_ - 1, inputs_, 1, actions_);
    const ActionScale own(spec_);
    const ActionScale wide(accepted_);
    std::vector<float> has_safe(actions_);
    std::vector<float> safe(actions_);
    for (const auto& [j, value] : guards_.safe_action) {
      has_safe[j] = 1;
      safe[j] = static_cast<float>(value);
    }
    const Value leaves = guards_.falls_back_outside ? outside : graph_.filled(0, 1, 1);
    const Value fallback = where((hold_is_over || !unable) && has_safe, safe, last);
    const Value wanted = where(unable || leaves, fallback, clamp(chosen, own.low, own.high));
    const Value moved = clamp(wanted, last - wide.most_change, last + wide.most_change);
    const Value bounded = clamp(moved, wide.low, wide.high);
    if (!accepted_.has_discrete_action()) return bounded;
    std::vector<Value> commands;
    for (int j = 0; j < actions_; ++j) {
      const Variable& action = accepted_.actions[j];
      commands.push_back(action.is_discrete()
                             ? Actuator(action).command(wanted.col(j), past.col(inputs_ + j).flat())
                             : bounded.col(j));
    }
    return beside(commands);
  }

  Value alarms(Value observation, const Screened& now, Value broken) {
    const auto [low, high] = setpoint_ranges(accepted_);
    const Value beyond = ((observation < low) || (observation > high)) && !now.faults;
    Value falls_back = now.blind || broken;
    if (guards_.falls_back_outside) falls_back = falls_back || now.outside;
    const std::vector<std::pair<Value, Alarm>> raised = {
        {any(now.faults), kMissing},
        {now.outside, kOutside},
        {any(beyond), kOutOfRange},
        {falls_back, kFallback},
        {any(equal(now.faults, kMissing + kImplausible)), kImplausible},
        {any(equal(now.faults, kMissing + kStuck)), kStuck},
        {broken, kPolicyFault}};
    std::vector<Value> flags;
    std::vector<float> bits;
    for (const auto& [flag, bit] : raised) {
      flags.push_back(flag);
      bits.push_back(bit);
    }
    return sum(beside(flags) * bits);
  }

  Value advanced(const Screened& now, Value action) const {
    State next = now.state;
    const Value newest = graph::beside({now.current, action});
    next.past = remembered_ == 1
                    ? newest
                    : graph::stacked({next.past.middle_rows(1, remembered_ - 1), newest});
    return next.flat();
  }

  [[nodiscard]] int state_size() const {
    return 2 + 2 * inputs_ + remembered_ * spec_.width() +
           (guards_.sensors ? SensorChecks::kMemoryRows * measured_ : 0);
  }

  [[nodiscard]] State unpacked(Value state) const {
    int used = 0;
    const auto next = [&](int rows, int cols) {
      used += rows * cols;
      return state.middle_cols(used - rows * cols, rows * cols).reshaped(rows, cols);
    };
    State parts{next(1, 1), next(1, 1), next(1, inputs_), next(1, inputs_),
                next(remembered_, spec_.width())};
    if (guards_.sensors) parts.sensors = next(SensorChecks::kMemoryRows, measured_);
    return parts;
  }

  static Value counted(Value count, Value goes_on) {
    return where(goes_on, min(count + 1.0, kMostCounted), 0.0);
  }

  // `all` with its observations and disturbances replaced.
  [[nodiscard]] Value over_measured(Value measured, Value all) const {
    if (measured_ == inputs_) return measured;
    return graph::beside({measured, all.middle_cols(measured_, inputs_ - measured_)});
  }

  [[nodiscard]] Value are_valid(Value states) const {
    if (!guards_.sensors) return is_finite(states);
    const Value valid = over_measured(guards_.sensors->are_valid(states.middle_cols(0, measured_)),
                                      is_finite(states));
    if (spec_.forecasts.empty()) return valid;
    // A forecast has its disturbance's valid range.
    std::vector low(spec_.first_forecast(), -kAny);
    std::vector high(spec_.first_forecast(), kAny);
    for (int j = spec_.observation_size(); j < measured_; ++j) {
      low.insert(low.end(), spec_.column(j).ahead, guards_.sensors->valid_low[j]);
      high.insert(high.end(), spec_.column(j).ahead, guards_.sensors->valid_high[j]);
    }
    return valid && states >= low && states <= high;
  }

  [[nodiscard]] std::vector<float> is_forecast() const {
    std::vector<float> flags(spec_.first_forecast());
    flags.resize(inputs_, 1);
    return flags;
  }

  // The column of the step before from which each input's stand-in comes: its own, unless that
  // step held a forecast of the same instant.
  [[nodiscard]] std::vector<int> predecessors() const {
    std::vector<int> columns(inputs_);
    std::iota(columns.begin(), columns.end(), 0);
    int first = spec_.first_forecast();
    for (int j = spec_.observation_size(); j < measured_; first += spec_.column(j++).ahead) {
      for (int step = 0; step < spec_.column(j).ahead; ++step)
        columns[step == 0 ? j : first + step - 1] = first + step;
    }
    return columns;
  }

  [[nodiscard]] Value is_blind(Value faults) const { return any(where(dispensable_, 0.0, faults)); }

  // Observations count as they came, and disturbances as the policy gets them.
  Value is_outside(Value observation, Value current) {
    if (!guards_.covers) return graph_.filled(0, 1, 1);
    const Value state = where(dispensable_, current, observation).middle_cols(0, measured_);
    return !guards_.covers(state) && all(is_finite(state));
  }

  [[nodiscard]] std::pair<std::vector<float>, std::vector<float>> setpoint_ranges(
      const Spec& spec) const {
    std::pair ranges{std::vector(measured_, -kAny), std::vector(measured_, kAny)};
    for (const Variable& setpoint : spec.setpoints) {
      ranges.first.push_back(static_cast<float>(setpoint.low));
      ranges.second.push_back(static_cast<float>(setpoint.high));
    }
    ranges.first.resize(inputs_, -kAny);
    ranges.second.resize(inputs_, kAny);
    return ranges;
  }

  [[nodiscard]] Value within_range(Value states) const {
    if (spec_.setpoints.empty()) return states;
    const auto [low, high] = setpoint_ranges(spec_);
    return clamp(states, low, high);
  }

  const graph::Graph& policy_;
  const Spec& spec_;
  const Safeguards& guards_;
  const Spec& accepted_;
  int window_;
  int remembered_;  // Even a policy without history needs its last action.
  int inputs_;
  int measured_;
  int actions_;
  std::vector<float> input_means_;
  std::vector<float> resting_;
  std::vector<float> has_rest_times_;
  std::vector<double> reversion_;
  std::vector<float> dispensable_;  // 1 for an input that has a substitute.
  graph::Graph graph_;
};

}  // namespace

graph::Graph controller_graph(const graph::Graph& policy, const Spec& spec,
                              const Safeguards& safeguards) {
  return Builder(policy, spec, safeguards).build();
}

}  // namespace inlier
