#include "inlier/controller/supervisor.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "inlier/core/actuator.hpp"
#include "inlier/core/error.hpp"

namespace inlier {
namespace {

constexpr auto kLinkAlarmNames = std::to_array<std::pair<std::string_view, LinkAlarm>>(
    {{"NO_ANSWER", kNoAnswer}, {"NOT_FOLLOWED", kNotFollowed}, {"BEYOND_LIMIT", kBeyondLimit}});
constexpr const char* kSilent = "the plant does not answer in time";

// How far a read-back may differ through rounding and calibration alone.
double tolerance(const LivePlant::Action& action) {
  return 0.02 * (action.bounds.high - action.bounds.low);
}

bool all_finite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

std::optional<std::string> limit_passed(const LivePlant& plant, const std::vector<double>& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const LivePlant::Input& input = plant.inputs[i];
    const double value = input.angle ? std::remainder(inputs[i], 2 * std::numbers::pi) : inputs[i];
    const LivePlant::Range limit = input.schedule ? input.schedule(inputs) : input.limit;
    if (!std::isfinite(value) || limit.holds(value)) continue;
    return fmt::format("{} is beyond its limit of {:.6g}", input.name,
                       std::clamp(value, limit.low, limit.high));
  }
  return std::nullopt;
}

}  // namespace

std::string_view to_string(Supervisor::Mode mode) {
  constexpr std::array kNames = {"shadow", "standby", "control", "test", "finished", "aborted"};
  return kNames.at(static_cast<std::size_t>(mode));
}

Supervisor::Supervisor(LivePlant plant, const std::shared_ptr<const Controller>& controller,
                       Mode mode, Plan plan)
    : plant_(std::move(plant)), plan_(std::move(plan)), mode_(mode) {
  if (controller) state_ = running_.emplace(controller).fresh_state();
  for (std::size_t j = 0; j < plant_.actions.size(); ++j) {
    std::optional<Variable>& action = plant_.actions[j].discrete;
    if (!action) continue;
    if (std::isfinite(plant_.actions[j].max_change))
      action->max_change = plant_.actions[j].max_change;
    applied_[j].assign(Actuator(*action).memory(), static_cast<float>(action->resting()));
  }
}

Supervisor Supervisor::shadowing(LivePlant plant,
                                 const std::shared_ptr<const Controller>& controller) {
  return {std::move(plant), controller, Mode::shadow, {}};
}

Supervisor Supervisor::controlling(LivePlant plant,
                                   const std::shared_ptr<const Controller>& controller) {
  if (!controller) throw InputError("--control needs a run's folder, and this is a config.");
  return {std::move(plant), controller, Mode::standby, {}};
}

Supervisor Supervisor::testing(LivePlant plant, const std::shared_ptr<const Controller>& controller,
                               Plan plan) {
  if (plan.empty()) throw InputError("--plan: it has no rows. Write one for each step.");
  for (const LivePlant::Action& action : plant.actions) {
    if (std::isfinite(tolerance(action))) continue;
    throw InputError("--plan: {} has no bounds to keep to. Give its min and max in data.actions.",
                     action.name);
  }
  return {std::move(plant), controller, Mode::standby, std::move(plan)};
}

Supervisor::Step Supervisor::step(Scan scan) {
  if (scan.inputs.size() != plant_.inputs.size() || scan.applied.size() != plant_.actions.size() ||
      (!plan_.empty() && scan.base.size() != plant_.actions.size()))
    throw Error("a scan does not have a value for each of the plant's signals");
  const bool frozen = is_frozen(scan);
  if (frozen) scan = blank_scan();
  const bool was_in_charge = in_charge();
  const bool was_healthy = pending_ && pending_->healthy;

  Step step = complete_pending(scan);
  if (frozen) step.alarms |= kNoAnswer;
  const std::string failed = judge(scan, step);
  const std::string obstacle = reason_to_wait(scan, step.alarms);
  if (mode_ == Mode::test && steps_in_charge_ >= std::ssize(plan_)) {
    mode_ = Mode::finished;
    reason_ = "the plan was played to its end";
  } else if (was_in_charge) {
    std::string reason = reason_to_give_back(scan, step.alarms);
    if (!reason.empty()) give_back(std::move(reason));
  } else if (mode_ == Mode::standby && obstacle.empty() && was_healthy && pulse_still_ == 0) {
    mode_ = plan_.empty() ? Mode::control : Mode::test;
    steps_in_charge_ = 0;
    reason_.clear();
  } else if (mode_ == Mode::standby) {
    reason_ = obstacle.empty() ? "it watches a step first" : obstacle;
  }

  pending_ = {.inputs = scan.inputs,
              .applied = scan.applied,
              .reads_back = was_in_charge || in_charge(),
              .falls_back = mode_ == Mode::control && (step.alarms & kFallback) != 0,
              .healthy = (step.alarms & kMissing) == 0 && all_finite(scan.applied)};
  if (mode_ != Mode::shadow) step.write = in_charge() ? Write::commands : Write::release;
  if (in_charge()) {
    pending_->commands = step.actions = commands(scan, step.actions);
    ++steps_in_charge_;
  }
  heartbeat_ = (heartbeat_ + 1) % (kMostHeartbeat + 1);
  return concluded(std::move(step), failed);
}

Supervisor::Step Supervisor::miss() {
  const Scan scan = blank_scan();
  Step step = complete_pending(scan);
  step.alarms |= int{kMissing} | kNoAnswer;
  pending_ = {.inputs = scan.inputs, .applied = scan.applied, .reads_back = in_charge()};
  if (in_charge()) ++steps_in_charge_;  // A plan keeps to the clock.
  undelivered();
  if (mode_ == Mode::standby || (in_charge() && missed_ > kMostMissed)) give_back(kSilent);
  return concluded(std::move(step), "");
}

void Supervisor::undelivered() {
  if (!pending_ || !std::exchange(pending_->delivered, false)) return;
  pending_->commands.clear();
  ++missed_;
}

Supervisor::Step Supervisor::stop(const std::optional<Scan>& scan) {
  Step step = complete_pending(scan ? *scan : blank_scan());
  pending_.reset();
  if (mode_ == Mode::shadow) return concluded(std::move(step), "");
  step.write = Write::release;
  if (mode_ != Mode::aborted && mode_ != Mode::finished) {
    mode_ = Mode::finished;
    reason_.clear();
  }
  return concluded(std::move(step), "");
}

Supervisor::Scan Supervisor::blank_scan() const {
  const std::vector<double> actions(plant_.actions.size(), NAN);
  return {std::vector<double>(plant_.inputs.size(), NAN), actions, actions, NAN};
}

bool Supervisor::is_frozen(const Scan& scan) {
  if (!scan.pulse) return false;
  const bool moved =
      std::isfinite(*scan.pulse) && std::exchange(pulse_, *scan.pulse) != *scan.pulse;
  pulse_still_ = moved ? 0 : pulse_still_ + 1;
  return pulse_still_ > kMostMissed;
}

// Today's controller has answered a step's readings by the time they are read, so its action is the
// one read with them. Ours is written afterwards, and shows in the next scan.
Supervisor::Step Supervisor::complete_pending(const Scan& scan) {
  Step step{.actions = std::vector<double>(plant_.actions.size(), NAN), .inputs = scan.inputs};
  if (!pending_) return step;
  if (pending_->delivered) missed_ = 0;
  step.applied_before = pending_->reads_back ? scan.applied : pending_->applied;
  std::vector<double> believed = step.applied_before;
  for (std::size_t j = 0; j < pending_->commands.size(); ++j) {
    const bool differs =
        std::abs(believed[j] - pending_->commands[j]) > tolerance(plant_.actions[j]);
    if (differs && scan.enable == 1) step.alarms |= kNotFollowed;
    // Holding the read-back of a held action would add its bias again at every step.
    if (!differs || pending_->falls_back) believed[j] = pending_->commands[j];
  }
  for (auto& [j, values] : applied_) {
    const float last = values.back();
    std::shift_left(values.begin(), values.end(), 1);
    values.back() = std::isfinite(believed[j]) ? static_cast<float>(believed[j]) : last;
  }
  if (running_) running_->observe(state_, pending_->inputs, believed);
  return step;
}

// Adds the alarms and the policy's answer to `step`, and returns the names of the failed inputs.
std::string Supervisor::judge(const Scan& scan, Step& step) {
  if (running_) {
    RunningController::State tried = state_;  // The real one gets what is really applied.
    step.alarms |= running_->step(tried, scan.inputs, step.actions);
  }
  std::vector<std::string_view> failed;
  for (std::size_t i = 0; i < scan.inputs.size(); ++i) {
    const double value = scan.inputs[i];
    if (running_ ? running_->faults()[i] != 0
                 : !std::isfinite(value) || !plant_.inputs[i].valid.holds(value))
      failed.push_back(plant_.inputs[i].name);
  }
  if (!failed.empty()) step.alarms |= kMissing;
  if (limit_passed(plant_, scan.inputs)) step.alarms |= kBeyondLimit;
  return fmt::format("{}", fmt::join(failed, ", "));
}

// A failed sensor does not end control: the controller's own fallback answers it.
std::string Supervisor::reason_to_give_back(const Scan& scan, int alarms) const {
  if ((alarms & kNoAnswer) != 0) return "the plant's pulse has stopped";
  if (in_charge() && missed_ > kMostMissed) return kSilent;
  if (!std::isfinite(scan.enable)) return "the enable signal has failed";
  if (scan.enable != 1) return "the enable signal is off";
  if (!all_finite(scan.applied)) return "an action cannot be read back";
  if (plan_.empty()) return "";
  if ((alarms & kMissing) != 0) return "a reading has failed";
  if (!all_finite(scan.base)) return "today's controller's output cannot be read";
  return limit_passed(plant_, scan.inputs).value_or("");
}

std::string Supervisor::reason_to_wait(const Scan& scan, int alarms) const {
  std::string reason = reason_to_give_back(scan, alarms);
  if (!reason.empty()) return reason;
  if ((alarms & kMissing) != 0) return "a reading has failed";
  if (plan_.empty() && (alarms & kOutside) != 0) return "the state is outside the data";
  if (plan_.empty() && (alarms & kFallback) != 0) return "the policy cannot act";
  for (std::size_t j = 0; j < plant_.actions.size(); ++j) {
    const auto [low, high] = plant_.actions[j].bounds;
    if (std::abs(scan.applied[j] - std::clamp(scan.applied[j], low, high)) >
        tolerance(plant_.actions[j]))
      return fmt::format("{} stands beyond its bounds, {:.6g} to {:.6g}", plant_.actions[j].name,
                         low, high);
  }
  return "";
}

void Supervisor::give_back(std::string reason) {
  mode_ = mode_ == Mode::test ? Mode::aborted : Mode::standby;
  reason_ = std::move(reason);
}

std::vector<double> Supervisor::commands(const Scan& scan,
                                         const std::vector<double>& wanted) const {
  std::vector<double> values(plant_.actions.size());
  for (std::size_t j = 0; j < values.size(); ++j) {
    const LivePlant::Action& action = plant_.actions[j];
    const double now = scan.applied[j];
    double value = wanted[j];
    if (action.discrete) {
      if (mode_ == Mode::test) value = scan.base[j] + plan_[steps_in_charge_][j];
      values[j] = legal_command(j, value, now);
      continue;
    }
    if (mode_ == Mode::test) {
      value = std::clamp(scan.base[j] + plan_[steps_in_charge_][j], now - action.max_change,
                         now + action.max_change);
    } else if (steps_in_charge_ < kTakeOverSteps && !pending_->falls_back) {
      value = std::lerp(now, value, static_cast<double>(steps_in_charge_) / kTakeOverSteps);
    }
    values[j] = std::clamp(value, action.bounds.low, action.bounds.high);
  }
  return values;
}

double Supervisor::legal_command(std::size_t action, double wanted, double now) const {
  const Actuator actuator(plant_.actions[action].discrete.value_or(Variable()));
  // Today's controller may have switched it in this very scan, so the first command keeps it there.
  if (steps_in_charge_ == 0) {
    const auto value = static_cast<float>(now);
    return actuator.command(value, {&value, 1});
  }
  return actuator.command(static_cast<float>(wanted), applied_.at(action));
}

Supervisor::Step Supervisor::concluded(Step step, const std::string& failed) const {
  std::vector<std::string_view> raised;
  for (const auto& [name, bit] : kAlarmNames) {
    if ((step.alarms & bit) != 0) raised.push_back(name);
  }
  for (const auto& [name, bit] : kLinkAlarmNames) {
    if ((step.alarms & bit) != 0) raised.push_back(name);
  }
  std::vector<std::string> parts;
  if (!reason_.empty()) parts.push_back(reason_);
  if (!raised.empty()) parts.push_back(fmt::format("alarms: {}", fmt::join(raised, ", ")));
  if (!failed.empty()) parts.push_back("failed: " + failed);
  step.remark = fmt::format("{}", fmt::join(parts, "; "));
  step.mode = mode_;
  step.heartbeat = heartbeat_;
  return step;
}

}  // namespace inlier
