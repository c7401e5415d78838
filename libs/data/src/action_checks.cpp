#include "action_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "inlier/loops/own_moves.hpp"
#include "text.hpp"

namespace inlier::data {
namespace {

constexpr int kIntegralSteps = 16;  // Long enough for an integral to outgrow the log's rounding.
constexpr const char* kExcite =
    "`inlier step-test` plans the cheapest test that would: small steps on the action, or on the "
    "set-point.";
constexpr const char* kExciteSwitch =
    "Log again with the thresholds at which it switches moved every few cycles, or with some runs "
    "started and stopped by hand, early and late.";
// An action that is drawn anew at each step, and logged a row late, looks just like feedback.
constexpr const char* kMayBeLate =
    " If it was random, and each row holds the action that led to it, give it \"shift\": -1.";

// The states give away an action that is held for long, so its own jumps count for more.
bool is_lawful(const std::optional<Unexplained>& rest) {
  constexpr double kLeastShare = 0.1;
  constexpr std::int64_t kLeastJumps = 4;
  return rest && rest->share < kLeastShare && rest->jumps < kLeastJumps;
}

// What shows that a fixed controller set the action; empty if nothing does.
std::string fixed_law(const Dataset& data, const Profiles& profiles, int column,
                      const std::optional<Unexplained>& level, bool same_as_neighbours) {
  const char* const inputs =
      data.spec.action_size() > 1 ? "the state and the other actions" : "the state";
  if (const std::optional<int> state = switching_column(data, profiles, column)) {
    return fmt::format("switches at fixed values of {}, as under an on-off controller",
                       data.spec.column(*state).name);
  }
  if (is_lawful(level)) {
    return fmt::format(
        "follows from {}, as under a fixed controller ({:.0f}% of its variation is "
        "its own)",
        inputs, std::floor(100 * level->share));
  }
  for (const int steps : {1, kIntegralSteps}) {
    const std::optional<Unexplained> change = fit_control_law(data, profiles, column, steps);
    if (!is_lawful(change)) continue;
    return fmt::format(
        "changes in a way that follows from {}, as under a fixed PI controller "
        "or a single sine ({:.0f}% of its change is its own)",
        inputs, std::floor(100 * change->share));
  }
  if (same_as_neighbours) {
    return "is nearly always the same in the same state, as under a fixed controller";
  }
  return {};
}

// What is known of how one action was set.
struct Origin {
  bool discrete = false;
  bool same_as_neighbours = false;
  const LoggedLoop* loop = nullptr;
  const OwnMoves* own = nullptr;  // Only beside a loop.

  // Then it does not matter how much of the action a law explains.
  [[nodiscard]] bool shows_its_effect(const Profile& profile) const {
    constexpr double kLeastEvents = 20;
    constexpr double kLeastShare = 0.01;  // A model's ridge drowns less.
    return own != nullptr && own->is_clear() && own->events >= kLeastEvents &&
           own->deviation >= kLeastShare * profile.deviation;
  }

  // It seems to move by itself from row to row, but the plant never answers such a move.
  [[nodiscard]] bool hides_its_loop() const {
    constexpr double kMostUnexplained = 0.35;
    constexpr double kChanceClarity = 3;
    return own != nullptr && !loop->setpoint_is_unlogged && loop->unexplained < kMostUnexplained &&
           own->clarity < kChanceClarity;
  }
};

// Users have had to give a set-point as a disturbance, where its steps explain the action's.
std::string setpoint_hint(const Spec& spec, const Origin& origin) {
  if (origin.loop == nullptr) return {};
  const Target& target = origin.loop->law.target;
  if (target.slope == 0 || target.source >= spec.measured_size()) return {};
  return fmt::format(
      R"( If {} is the set-point, make it a set-point's "column", and its moves count.)",
      spec.column(target.source).name);
}

void check_action(const Dataset& data, const Profiles& profiles, int column, const Origin& origin,
                  Verdict& verdict) {
  const Profile& profile = profiles[column];
  const std::string& name = data.spec.column(column).name;
  const std::optional<Unexplained> level = fit_control_law(data, profiles, column, 0);
  const bool effect_shows = origin.shows_its_effect(profile);
  const std::string law =
      effect_shows ? "" : fixed_law(data, profiles, column, level, origin.same_as_neighbours);
  if (!switching_column(data, profiles, column) && is_logged_late(data, profiles, column)) {
    verdict.add(
        Status::do_not_deploy,
        fmt::format("The plant responds to {} in the very row in which it moves, so each row "
                    "seems to hold the action that led to it. Give it \"shift\": -1, which "
                    "moves it a row earlier.",
                    name));
  } else if (!law.empty()) {
    verdict.add_provisional(
        Status::do_not_deploy,
        fmt::format("The action {} {}, so the logs cannot show what another action would "
                    "do. {}{}{}",
                    name, law, origin.discrete ? kExciteSwitch : kExcite,
                    setpoint_hint(data.spec, origin),
                    profile.move_deviation > profile.deviation ? kMayBeLate : ""));
  } else if (origin.hides_its_loop()) {
    // A model of such logs is confidently wrong, so no interval may lift this.
    verdict.add(
        Status::do_not_deploy,
        fmt::format("The action {} follows {} as under a fixed controller, which dead bands, "
                    "averaging or a second sensor's noise only hide. So the logs cannot "
                    "show what another action would do. {}{}",
                    name, data.spec.column(origin.own->observation).name, kExcite,
                    setpoint_hint(data.spec, origin)));
  } else if (profile.moves < kFewMoves) {
    verdict.add_provisional(
        Status::caution,
        fmt::format("The action {} moves only {} within episodes. Log dozens of {}.", name,
                    counted(profile.moves, "time"),
                    origin.discrete ? "runs, of different lengths"
                                    : "steps: `inlier step-test` plans them"));
  } else if (!effect_shows && profile.sharp_moves < kFewMoves &&
             profile.move_deviation < 0.05 * profile.deviation) {
    verdict.add_provisional(
        Status::caution,
        fmt::format("The action {} is too smooth: it moves by {:.2g}% of its spread a step, "
                    "so the response to a quick move is unknown. Log the steps that "
                    "`inlier step-test` plans, or set a longer data.interval.",
                    name, 100 * profile.move_deviation / profile.deviation));
  } else if (!level) {
    verdict.add(
        Status::caution,
        fmt::format("Whether a fixed controller set the action {} could not be tested with "
                    "these rows and so many columns. Log longer runs, or use fewer columns.",
                    name));
  }
}

}  // namespace

void check_actions(const Dataset& data, const Profiles& profiles,
                   std::span<const Variable> actuators, std::span<const LoggedLoop> loops,
                   bool copied, Verdict& verdict) {
  const int states = data.spec.state_size();
  const auto is_constant = [](const Profile& profile) { return profile.deviation == 0; };
  const bool all_constant = std::all_of(profiles.begin() + states, profiles.end(), is_constant);
  // A row's nearest neighbour is its copy, whatever set the action.
  const std::vector<bool> same =
      copied ? std::vector<bool>(data.spec.action_size()) : same_as_neighbours(data, profiles);
  const auto own = loops.empty() ? std::nullopt : measure_own_moves(data, loops);
  for (int column = states; column < data.spec.width(); ++column) {
    if (is_constant(profiles[column])) {
      verdict.add(all_constant ? Status::do_not_deploy : Status::caution,
                  fmt::format("The action {} never moves from {:.6g}, so the logs cannot show what "
                              "it does, and a policy leaves it there. Log it at several values, as "
                              "`inlier step-test` plans{}.",
                              data.spec.column(column).name, profiles[column].low,
                              all_constant ? "" : ", or leave it out of data.actions"));
    } else {
      const int j = column - states;
      Origin origin{!actuators.empty() && actuators[j].is_discrete(), same[j], loop_of(loops, j)};
      if (own && origin.loop != nullptr) origin.own = &(*own)[j];
      check_action(data, profiles, column, origin, verdict);
    }
  }
}

}  // namespace inlier::data
