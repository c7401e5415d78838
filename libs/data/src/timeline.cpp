#include "timeline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inlier/core/statistics.hpp"
#include "reading.hpp"
#include "text.hpp"
#include "times.hpp"

namespace inlier::data {
namespace {

struct Unit {
  double seconds = 1;
  std::string_view name;
  double at_1970 = 0;
};

std::optional<Unit> time_unit_in(const std::string& header) {
  const Words words(replaced(lower_case(header), "\u00b5", "u"));
  if (words.ends({"ns"})) return Unit{1e-9, "nanoseconds"};
  if (words.ends({"us"})) return Unit{1e-6, "microseconds"};
  if (words.ends({"ms", "msec", "millis", "millitm", "milliseconds"}))
    return Unit{1e-3, "milliseconds"};
  if (words.ends({"s", "sec", "secs", "second", "seconds"})) return Unit{};
  if (words.ends({"min", "mins", "minute", "minutes"})) return Unit{60, "minutes"};
  if (words.ends({"h", "hr", "hrs", "hour", "hours"})) return Unit{3600, "hours"};
  if (words.ends({"d", "day", "days"})) return Unit{kDay, "days"};
  return std::nullopt;
}

// Seconds since 1970 that fall between the years 2001 and 2096.
bool is_unix_time(double seconds) { return seconds > 1e9 && seconds < 4e9; }

Unit unit_by_size(const Bulk<double>& times) {
  std::vector<double> steps;
  double time = 0;
  for (std::size_t row = 1; row < times.size() && steps.size() < 1000; ++row) {
    const double step = std::abs(times[row] - times[row - 1]);
    if (!(step > 0)) continue;
    steps.push_back(step);
    time = times[row];
  }
  for (const Unit unit :
       {Unit{1e-3, "milliseconds"}, {1e-6, "microseconds"}, {1e-9, "nanoseconds"}}) {
    if (is_unix_time(time * unit.seconds)) return unit;
  }
  // Spreadsheets count days since 1900; a logger's step is then a round number of seconds.
  if (time > 30'000 && time < 70'000) {
    const double step = quantile(steps, 0.5) * kDay;
    for (const double round : {1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600}) {
      if (std::abs(step / round - 1) < 0.01) return {kDay, "a spreadsheet's days", 25'569};
    }
  }
  return {};
}

// Calls `visit(step, row)` for each step in time within an episode.
template <class Visit>
void for_each_step(const Table& table, Visit visit) {
  for (std::int64_t row = 1; row < table.rows(); ++row) {
    const double step = table.time[row] - table.time[row - 1];
    if (!std::isnan(step) && table.same_episode(row - 1, row)) visit(step, row);
  }
}

void require_fine_times(const Table& table) {
  std::int64_t repeats = 0;
  std::int64_t first = 0;
  for_each_step(table, [&](double step, std::int64_t row) {
    if (step == 0 && !table.same_values(row - 1, row) && repeats++ == 0) first = row;
  });
  if (repeats < 3 || 5 * repeats < table.rows()) return;
  throw UnusableTime(
      "{}: {} of {} rows, such as row {}, repeat the time of the row before with other values. "
      "Export finer times, or set data.interval.",
      table.file, repeats, table.rows(), first + 1);
}

std::vector<double> forward_steps(std::span<const Table> tables, std::size_t most = SIZE_MAX) {
  std::vector<double> steps;
  for (const Table& table : tables) {
    for_each_step(table, [&](double step, std::int64_t) {
      if (step > 0 && steps.size() < most) steps.push_back(step);
    });
  }
  return steps;
}

// The mean of the steps near `median`, which jitter moves less than it moves their median.
double mean_step(std::span<const Table> tables, double median) {
  double sum = 0;
  double count = 0;
  for (const Table& table : tables) {
    for_each_step(table, [&](double step, std::int64_t) {
      if (std::abs(step / median - 1) >= kGap - 1) return;
      sum += step;
      ++count;
    });
  }
  return sum / count;
}

// 0 if there is no step.
double usual_step(std::span<const Table> tables) {
  const std::vector<double> steps = forward_steps(tables);
  // Further digits are jitter, or the rounding of large times.
  return steps.empty() ? 0 : rounded(mean_step(tables, lower_median(steps)), 4);
}

}  // namespace

bool names_a_time(const std::string& header) {
  const Words words(name_from(header));
  return words.is({"time", "timestamp", "timeutc", "elapsedtime", "xvalue"}) ||
         (words.starts({"time"}) && words.all().size() == 2 && time_unit_in(header));
}

Basis convert_to_seconds(Bulk<double>& times, const std::string& header,
                         std::vector<std::string>& notes) {
  const Unit unit = time_unit_in(header).value_or(unit_by_size(times));
  if (unit.seconds != 1) {
    for (double& time : times) time = (time - unit.at_1970) * unit.seconds;
    notes.push_back(fmt::format("The time column was read as {}.", unit.name));
  }
  if (unit.at_1970 > 0) return Basis::local;
  const auto first = std::ranges::find_if(times, [](double time) { return !std::isnan(time); });
  return first != times.end() && is_unix_time(*first) ? Basis::utc : Basis::elapsed;
}

void put_oldest_first(Table& table, std::vector<std::string>& notes) {
  std::int64_t forward = 0;
  std::int64_t back = 0;
  for_each_step(table, [&](double step, std::int64_t) {
    forward += step > 0 ? 1 : 0;
    back += step < 0 ? 1 : 0;
  });
  if (back <= 4 * forward) return;
  std::vector<std::int64_t> rows(table.rows());
  std::iota(rows.rbegin(), rows.rend(), 0);
  table.take(rows);
  notes.push_back(fmt::format("{} is sorted newest first, and was read from its end.", table.file));
}

double lower_median(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

double rounded(double value, int digits) {
  return std::strtod(fmt::format("{:.{}e}", value, digits - 1).c_str(), nullptr);
}

std::optional<double> bridging_interval(std::span<const Table> tables) {
  constexpr std::size_t kEnoughSteps = 100'000;
  std::vector<double> steps = forward_steps(tables, kEnoughSteps);
  if (steps.empty()) return std::nullopt;
  const double usual = lower_median(steps);
  const auto cuts = std::ranges::count_if(
      steps, [&](double step) { return std::abs(step / usual - 1) >= kGap - 1; });
  if (cuts < 10 || 20 * cuts <= std::ssize(steps)) return std::nullopt;
  // Far longer steps are pauses in the logging, and no interval should span them.
  std::erase_if(steps, [&](double step) { return step > 10 * usual; });
  return rounded(quantile(std::move(steps), 0.98), 2);
}

std::optional<double> slowest_rate(std::span<const Table> tables) {
  constexpr std::int64_t kRowsToJudge = 20;
  if (tables.size() < 2) return std::nullopt;
  const double usual = usual_step(tables);
  double slowest = usual;
  bool differ = false;
  for (const Table& table : tables) {
    const double own = table.rows() < kRowsToJudge ? 0 : usual_step({&table, 1});
    differ = differ || (own > 0 && std::abs(own / usual - 1) > 0.1);
    slowest = std::max(slowest, own);
  }
  return differ ? std::optional(slowest) : std::nullopt;
}

double common_interval(std::span<const Table> tables) {
  for (const Table& table : tables) require_fine_times(table);
  return usual_step(tables);
}

}  // namespace inlier::data
