#include "inlier/data/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "copies.hpp"
#include "excitation.hpp"
#include "inlier/loops/own_moves.hpp"
#include "text.hpp"

namespace inlier {
namespace {

using data::Profile;
using data::Unexplained;
using Profiles = std::vector<Profile>;

constexpr std::int64_t kFewMoves = 10;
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

// Whether the rows are enough to look at further.
bool check_size(const Dataset& data, Verdict& verdict) {
  constexpr std::int64_t kForecastSteps = 20;
  const std::int64_t transitions = data.transitions();
  const std::int64_t least = std::max(200, 10 * data.spec.width());
  const std::int64_t plenty = std::max(1000, 100 * data.spec.width());
  if (transitions < plenty) {
    const bool hopeless = transitions < least;
    verdict.add(hopeless ? Status::do_not_deploy : Status::caution,
                fmt::format("The logs hold only {}, {} to learn a model and test it. Log at least "
                            "{} rows: `inlier step-test` plans what to add.",
                            data::counted(transitions, "transition"), hopeless ? "too few" : "few",
                            plenty));
    verdict.reasons.back().provisional = !hopeless;
  }
  std::int64_t in_long_episodes = 0;
  for (const Episode& episode : data.episodes) {
    const std::int64_t steps = episode.end - episode.begin - 1;
    if (steps >= kForecastSteps) in_long_episodes += steps;
  }
  if (transitions >= least && 2 * in_long_episodes < transitions) {
    verdict.add(Status::caution,
                fmt::format("Most transitions lie in episodes of under {} steps, too short to test "
                            "forecasts on. Log longer unbroken runs.",
                            kForecastSteps));
  }
  return transitions >= kForecastSteps;
}

void check_values(const Variable& variable, const Profile& profile, Verdict& verdict) {
  const double size = std::max(std::abs(profile.low), std::abs(profile.high));
  const double spacing = std::max<double>(size * std::numeric_limits<float>::epsilon(),
                                          std::numeric_limits<float>::min());
  if (variable.high > variable.low && spacing > variable.deviation / 50) {
    const bool lost = spacing > variable.deviation / 2;
    verdict.add(
        lost ? Status::do_not_deploy : Status::caution,
        fmt::format("{0} varies by only {1:.3g} around {2:.10g}, and the models' float32 "
                    "numbers {3} that. Give it \"offset\": {2:.10g} in the config, and "
                    "subtract the same from it in the reward and when the policy runs.",
                    variable.name, variable.deviation, variable.mean, lost ? "lose" : "blur"));
  }
  const double usual = profile.usual_high - profile.usual_low;
  const double below = profile.usual_low - profile.low;
  const double above = profile.high - profile.usual_high;
  const double excess = std::max(below, above);
  if (usual > 0 && excess > 20 * usual && profile.largest_move > excess) {
    verdict.add(Status::caution,
                fmt::format("{} reaches {:.6g}, far from its usual {:.4g} to {:.4g}. If that is a "
                            "sensor fault or a code for no reading, give it a \"valid\" range.",
                            variable.name, below > above ? profile.low : profile.high,
                            profile.usual_low, profile.usual_high));
  }
  // Unrelated angles lie 1.8 radians apart, in root mean square.
  if (variable.angle && profile.move_deviation > 1.2) {
    verdict.add(
        Status::caution,
        fmt::format("The angle {} jumps by about {:.2g} radians a step. If it is in degrees, "
                    "convert it; otherwise log it more often.",
                    variable.name, profile.move_deviation));
  }
}

// A logger that is faster than its sensors repeats each reading, usually a fixed number of times,
// give or take one where their clocks differ.
void check_held_values(const Dataset& data, const Profiles& profiles, Verdict& verdict) {
  const int observations = data.spec.observation_size();
  std::map<std::int64_t, double> holds;  // How many readings lasted so many rows.
  double changes = 0;
  for (const Episode& episode : data.episodes) {
    std::int64_t since = episode.begin;
    for (std::int64_t row = episode.begin + 1; row < episode.end; ++row) {
      if (data.rows.row(row).head(observations) == data.rows.row(since).head(observations))
        continue;
      ++holds[row - since];
      ++changes;
      since = row;
    }
  }
  if (changes == 0) {
    verdict.add(Status::do_not_deploy,
                "No observation ever changes within an episode. Check the sensors, and which "
                "columns data.observations names.");
    return;
  }
  const std::int64_t commonest =
      std::ranges::max_element(holds, {}, [](const auto& hold) { return hold.second; })->first;
  double in_step = 0;
  double near = 0;
  double rows_when_near = 0;
  for (const auto& [rows, count] : holds) {
    const bool is_near = rows > 1 && std::abs(rows - commonest) <= 1;
    if (is_near || rows % commonest == 0) in_step += count;
    if (is_near) near += count;
    if (is_near) rows_when_near += count * static_cast<double>(rows);
  }
  const bool regular = commonest > 1 && in_step > 0.9 * changes && changes >= kFewMoves;
  const double rows_a_change = static_cast<double>(data.transitions()) / changes;
  const bool busy = std::ranges::any_of(
      std::span(profiles).subspan(data.spec.state_size()),
      [&](const Profile& action) { return 2 * action.moves > data.transitions(); });
  if (!regular && (busy || rows_a_change < 7)) return;
  // Rounded up, so that each step has a new reading.
  const double rows = regular ? std::ceil(rows_when_near / near - 0.1) : std::round(rows_a_change);
  verdict.add(
      Status::caution,
      fmt::format(
          "{:.0f}% of rows repeat the observations of the row before: the log is "
          "faster than its sensors. {}",
          100 * (1 - 1 / rows_a_change),
          data.interval > 0
              ? fmt::format("Set data.interval to {:g}.", rows * data.interval)
              : fmt::format("Give data.time, and a data.interval of {:g} rows' time.", rows)));
}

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
  if (const std::optional<int> state = data::switching_column(data, profiles, column)) {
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
    const std::optional<Unexplained> change = data::fit_control_law(data, profiles, column, steps);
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
  const std::optional<Unexplained> level = data::fit_control_law(data, profiles, column, 0);
  const bool effect_shows = origin.shows_its_effect(profile);
  const std::string law =
      effect_shows ? "" : fixed_law(data, profiles, column, level, origin.same_as_neighbours);
  if (!data::switching_column(data, profiles, column) &&
      data::is_logged_late(data, profiles, column)) {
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
                    data::counted(profile.moves, "time"),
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

// Whether so many rows are copies that held-out ones have been learned from.
bool check_copies(const Dataset& data, Verdict& verdict) {
  const double share = data::share_of_copies(data);
  if (share < 0.05) return false;
  verdict.add(Status::caution,
              fmt::format("About {:.0f}% of the rows are exact copies of other stretches, as where "
                          "exports overlap, so held-out errors will look too small. Keep one copy.",
                          100 * share));
  return true;
}

void check_actions(const Dataset& data, const Profiles& profiles,
                   std::span<const Variable> actuators, std::span<const LoggedLoop> loops,
                   bool copied, Verdict& verdict) {
  const int states = data.spec.state_size();
  const auto is_constant = [](const Profile& profile) { return profile.deviation == 0; };
  const bool all_constant = std::all_of(profiles.begin() + states, profiles.end(), is_constant);
  // A row's nearest neighbour is its copy, whatever set the action.
  const std::vector<bool> same = copied ? std::vector<bool>(data.spec.action_size())
                                        : data::same_as_neighbours(data, profiles);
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

}  // namespace

Verdict check_logs(const Dataset& data, std::span<const Variable> actuators) {
  return check_logs(data, actuators, identify_loops(data));
}

Verdict check_logs(const Dataset& data, std::span<const Variable> actuators,
                   std::span<const LoggedLoop> loops) {
  Verdict verdict;
  const bool enough = check_size(data, verdict);
  if (data.transitions() == 0) return verdict;
  const Profiles profiles = data::profile_columns(data);
  for (int column = 0; column < data.spec.width(); ++column) {
    check_values(data.spec.column(column), profiles[column], verdict);
  }
  if (enough) {
    check_held_values(data, profiles, verdict);
    check_actions(data, profiles, actuators, loops, check_copies(data, verdict), verdict);
  }
  return verdict;
}

}  // namespace inlier
