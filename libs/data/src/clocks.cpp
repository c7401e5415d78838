#include "clocks.hpp"

#include <numbers>

#include "times.hpp"
#include "zones.hpp"

namespace inlier::data {
namespace {

constexpr double kHour = 3600;
constexpr double kFirstMonday = 4 * kDay;  // 5 January 1970.
constexpr double kLeastEpochSeconds = 1e8;

// Seconds on the wall clock, since some Monday's midnight.
std::vector<double> wall_times(const Grid& grid, Reading& reading) {
  std::vector<double> times(grid.time.begin(), grid.time.end());
  const bool has_dates = grid.basis >= Basis::local;
  const bool is_epoch = !has_dates && times.front() > kLeastEpochSeconds;
  if (!has_dates && !is_epoch) {
    reading.logs.notes.emplace_back("The times name no date, so 0 counts as a Monday's midnight.");
    return times;
  }
  if (grid.basis == Basis::utc || is_epoch) {
    if (reading.options.zone) {
      to_local(times, *reading.options.zone);
    } else {
      reading.logs.notes.emplace_back(
          "The time of day is in UTC. Set data.zone for the plant's own clock.");
    }
  }
  for (double& time : times) time -= kFirstMonday;
  return times;
}

}  // namespace

void add_clocks(Grid& grid, Reading& reading) {
  const std::vector<VariableOptions> variables = reading.options.variables();
  for (std::size_t place = 0; place < variables.size() && grid.rows() > 0; ++place) {
    const VariableOptions& variable = variables[place];
    if (!variable.clock) continue;
    if (grid.time.empty()) {
      throw InputError(
          "data.disturbances: the clock '{}' needs the time of each row. Name its "
          "column in data.time.",
          variable.name);
    }
    const double period = *variable.clock == "day" ? kDay : 7 * kDay;
    const double unit = variable.angle ? period / (2 * std::numbers::pi) : kHour;
    Series series;
    for (const double time : wall_times(grid, reading)) {
      series.push_back(
          {.value = (time - period * std::floor(time / period)) / unit, .fault = Fault::none});
    }
    grid.columns.insert(grid.columns.begin() + place, std::move(series));
    reading.wanted.insert(reading.wanted.begin() + place,
                          {variable, Use::disturbance, variable.angle ? "" : "h"});
  }
}

}  // namespace inlier::data
