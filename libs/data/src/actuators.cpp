#include "actuators.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "inlier/core/statistics.hpp"

namespace inlier::data {
namespace {

using Values = std::vector<double>;

constexpr std::int64_t kMostValues = 50'000;
constexpr double kMuchUsed = 0.05;        // Of the rows, for off.
constexpr double kStragglers = 0.005;     // Of the running rows: those caught starting or stopping.
constexpr double kWideBand = 0.1;         // Of the range.
constexpr double kWideBandInSteps = 2.5;  // Of the usual step between the running values.
constexpr std::size_t kLeastRunningValues = 4;
constexpr int kLeastCrossings = 4;  // One start-up at the head of a log says nothing.

// The shortest number that gives the same float32: 0.1, and not 0.100000001.
double as_written(double value) {
  const std::string digits = fmt::format("{}", static_cast<float>(value));
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

Values distinct(Values values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

// Where an action runs when it is clearly away from `off`, which lies at an end of its range.
std::optional<Band> running_band(const Values& values, double off) {
  Values distances;
  for (const double value : values) {
    if (static_cast<float>(value) != static_cast<float>(off)) distances.push_back(value - off);
  }
  if (distances.empty()) return std::nullopt;
  std::ranges::sort(distances, {}, [](double distance) { return std::abs(distance); });
  const auto few = static_cast<std::size_t>(kStragglers * static_cast<double>(distances.size()));
  std::size_t first = 0;
  while (std::abs(distances[first]) < 0.9 * std::abs(distances[few])) ++first;
  const auto [low, high] = std::minmax(distances[first], distances.back());
  return Band{as_written(off + low), as_written(off + high)};
}

// An off value beside a wide empty band.
std::optional<Variable> off_and_range(const Values& values, const Values& levels) {
  const double off = levels.back() == 0 ? 0 : levels.front();
  if (std::ranges::count(values, off) < kMuchUsed * std::ssize(values)) return std::nullopt;
  const std::optional<Band> running = running_band(values, off);
  if (!running) return std::nullopt;
  Values steps;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    if (levels[i] > running->low && levels[i - 1] < running->high && levels[i - 1] != off &&
        levels[i] != off)
      steps.push_back(levels[i] - levels[i - 1]);
  }
  int crossings = 0;
  for (std::size_t i = 1; i < values.size(); ++i)
    crossings += (values[i] == off) != (values[i - 1] == off) ? 1 : 0;
  const double gap = std::min(std::abs(running->low - off), std::abs(running->high - off));
  if (steps.size() + 1 < kLeastRunningValues || crossings < kLeastCrossings ||
      gap < kWideBand * (levels.back() - levels.front()) ||
      gap < kWideBandInSteps * quantile(steps, 0.5))
    return std::nullopt;
  return Variable::off_or_between("", as_written(off), running->low, running->high);
}

// What the values show by themselves, if it lies within the action's bounds.
std::optional<Variable> shown_by(const Values& values, const Variable& action,
                                 const VariableOptions& given) {
  const Values levels = distinct(values);
  if (levels.size() < 2) return std::nullopt;
  std::optional<Variable> shown =
      levels.size() == 2 ? Variable::with_levels("", {as_written(levels[0]), as_written(levels[1])})
                         : off_and_range(values, levels);
  if (!shown) return std::nullopt;
  const auto is_reached = [&](const Band& band) {
    const auto within = [&](double low, double high) {
      return static_cast<float>(band.high) >= static_cast<float>(low) &&
             static_cast<float>(band.low) <= static_cast<float>(high);
    };
    return within(action.low, action.high) &&
           within(given.min.value_or(-HUGE_VAL), given.max.value_or(HUGE_VAL));
  };
  return std::ranges::all_of(shown->bands, is_reached) ? shown : std::nullopt;
}

std::optional<Variable> declared(const Values& values, const Variable& action,
                                 const Wanted& wanted) {
  const VariableOptions& given = wanted.options;
  if (std::optional<Variable> whole = given.discrete()) return whole;
  if (!given.off) {
    if (wanted.levels.empty() || given.offset != 0) return std::nullopt;
    return Variable::with_levels("", wanted.levels);
  }
  const std::optional<Band> running = running_band(values, *given.off);
  const double low = given.min.value_or(running ? running->low : NAN);
  const double high = given.max.value_or(running ? running->high : NAN);
  if (low <= high && (*given.off < low || *given.off > high))
    return Variable::off_or_between("", *given.off, low, high);
  throw InputError(
      "data.actions: the logs of '{}' show no range on one side of its off value, {}. Give its "
      "min and max.",
      action.name, *given.off);
}

void narrow_to_bounds(Variable& action, const VariableOptions& given,
                      std::vector<std::string>& notes) {
  const double low = given.min.value_or(action.low);
  const double high = given.max.value_or(action.high);
  const std::string range = fmt::format("{:.6g} to {:.6g}", action.low, action.high);
  if (low > action.high || high < action.low) {
    throw InputError("data.actions: '{}' was logged from {}, outside its min and max. Check units.",
                     action.name, range);
  }
  const double slack = 0.01 * (high - low);
  if (action.low < low - slack || action.high > high + slack) {
    notes.push_back(fmt::format(
        "{} was logged from {}, beyond its bounds; the policy keeps to them.", action.name, range));
  }
  if (action.low > low + slack || action.high < high - slack) {
    notes.push_back(fmt::format(
        "{} may range from {:.6g} to {:.6g}, but the policy keeps to the logged range, {}.",
        action.name, low, high, range));
  }
  action.low = std::max(action.low, low);
  action.high = std::min(action.high, high);
}

// A band counts as logged if some logged value lies nearer to it than to any other, or beyond it.
void narrow_to_bands(Variable& action, const Variable& discrete, const VariableOptions& given,
                     std::vector<std::string>& notes) {
  const std::vector<Band>& bands = discrete.bands;
  if (action.high < discrete.low || action.low > discrete.high) {
    throw InputError(
        "data.actions: '{}' was logged from {:.6g} to {:.6g}, outside its levels. Check units.",
        action.name, action.low, action.high);
  }
  for (std::size_t i = 0; i < bands.size(); ++i) {
    if ((i > 0 && action.high <= std::midpoint(bands[i - 1].high, bands[i].low)) ||
        (i + 1 < bands.size() && action.low > std::midpoint(bands[i].high, bands[i + 1].low)))
      continue;
    Band& band = action.bands.emplace_back(bands[i]);
    const bool is_range = band.low < band.high;
    const double low = std::max(action.low, given.min.value_or(-HUGE_VAL));
    const double high = std::min(action.high, given.max.value_or(HUGE_VAL));
    if (is_range)
      band = {std::clamp(low, band.low, band.high), std::clamp(high, band.low, band.high)};
  }
  if (action.bands.size() < bands.size()) {
    notes.push_back(
        fmt::format("{} was logged only from {:.6g} to {:.6g}, so the policy keeps to that.",
                    action.name, action.low, action.high));
  }
  action.low = action.bands.front().low;
  action.high = action.bands.back().high;
  action.off = discrete.off;
  // Without its off value, it never starts or stops.
  if (discrete.off < action.low || discrete.off > action.high) return;
  action.min_on = given.min_on;
  action.min_off = given.min_off;
}

}  // namespace

std::string described(const Variable& action) {
  std::vector<std::string> parts;
  parts.reserve(action.bands.size());
  for (const auto& [low, high] : action.bands)
    parts.push_back(low < high ? fmt::format("{:.6g} to {:.6g}", low, high)
                               : fmt::format("{:.6g}", low));
  return fmt::to_string(fmt::join(parts, " or "));
}

void keep_stored_actions(const std::vector<Table>& tables, Reading& reading) {
  for (const Table& table : tables) {
    for (const auto& [index, series] : table.series) {
      Wanted& wanted = reading.wanted[index];
      if (wanted.use != Use::action) continue;
      for (const Sample& sample : series) {
        if (std::ssize(wanted.stored) == kMostValues) break;
        if (sample.usable()) wanted.stored.push_back(sample.value - wanted.options.offset);
      }
    }
  }
}

Variable actuator_of(Variable logged, int column, Reading& reading) {
  const Wanted& wanted = reading.wanted[column];
  const VariableOptions& given = wanted.options;
  std::vector<std::string>& notes = reading.logs.notes;
  if (reading.purpose == Purpose::replay) return logged;
  const Dataset& data = reading.logs.data;
  Values values;
  for (const std::int64_t row : thinned(Anchors(whole(data), 1, 1), kMostValues))
    values.push_back(data.rows(row, column));

  std::optional<Variable> discrete;
  if (!given.any_level) discrete = declared(values, logged, wanted);
  if (!given.any_level && !discrete) {
    discrete = shown_by(values, logged, given);
    if (!discrete) discrete = shown_by(wanted.stored, logged, given);
    if (discrete) {
      notes.push_back(fmt::format(
          R"({} was logged only at {}, so the policy keeps to that. "levels": "any" frees it.)",
          logged.name, described(*discrete)));
    }
  }
  if (discrete) {
    narrow_to_bands(logged, *discrete, given, notes);
  } else if (given.min_on > 0 || given.min_off > 0) {
    throw InputError(
        R"(data.actions: '{}' has a min_on or min_off, but its logs show no off value. Give it )"
        R"("levels", or "off" with a min and a max.)",
        logged.name);
  } else {
    narrow_to_bounds(logged, given, notes);
  }
  return logged;
}

}  // namespace inlier::data
