#include "inlier/data/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "action_checks.hpp"
#include "copies.hpp"
#include "text.hpp"

namespace inlier {
namespace {

using data::kFewMoves;
using data::Profile;
using data::Profiles;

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
    data::check_actions(data, profiles, actuators, loops, check_copies(data, verdict), verdict);
  }
  return verdict;
}

}  // namespace inlier
