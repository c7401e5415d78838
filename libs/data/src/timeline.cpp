#include "timeline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "inlier/core/statistics.hpp"
#include "text.hpp"
#include "times.hpp"

namespace inlier::data {
namespace {

struct Unit {
  double seconds = 1;
  std::string_view name;
};

std::optional<Unit> time_unit_in(const std::string& header) {
  static const std::map<std::string, Unit> kUnits = {{"ns", {1e-9, "nanoseconds"}},
                                                     {"us", {1e-6, "microseconds"}},
                                                     {"ms", {1e-3, "milliseconds"}},
                                                     {"msec", {1e-3, "milliseconds"}},
                                                     {"millis", {1e-3, "milliseconds"}},
                                                     {"s", {}},
                                                     {"sec", {}},
                                                     {"seconds", {}},
                                                     {"min", {60, "minutes"}},
                                                     {"minutes", {60, "minutes"}},
                                                     {"h", {3600, "hours"}},
                                                     {"hr", {3600, "hours"}},
                                                     {"hours", {3600, "hours"}},
                                                     {"days", {kDay, "days"}}};
  std::string text = replaced(lower_case(header), "\u00b5", "u");
  while (!text.empty() && !is_letter(text.back())) text.pop_back();
  const auto last_word = std::find_if_not(text.rbegin(), text.rend(), is_letter).base();
  const auto found = kUnits.find(std::string(last_word, text.end()));
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

Unit unit_by_size(const std::vector<double>& times) {
  std::vector<double> steps;
  double time = 0;
  for (std::size_t row = 1; row < times.size() && steps.size() < 1000; ++row) {
    const double step = std::abs(times[row] - times[row - 1]);
    if (!(step > 0)) continue;
    steps.push_back(step);
    time = times[row];
  }
  // Counts since 1970 that fall between the years 2001 and 2096.
  for (const Unit unit :
       {Unit{1e-3, "milliseconds"}, {1e-6, "microseconds"}, {1e-9, "nanoseconds"}}) {
    if (time * unit.seconds > 1e9 && time * unit.seconds < 4e9) return unit;
  }
  // Spreadsheets count days since 1900; a logger's step is then a round number of seconds.
  if (time > 30'000 && time < 70'000) {
    const double step = quantile(steps, 0.5) * kDay;
    for (const double round : {1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600}) {
      if (std::abs(step / round - 1) < 0.01) return {kDay, "a spreadsheet's days"};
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

}  // namespace

void convert_to_seconds(std::vector<double>& times, const std::string& header,
                        std::vector<std::string>& notes) {
  const Unit unit = time_unit_in(header).value_or(unit_by_size(times));
  if (unit.seconds == 1) return;
  for (double& time : times) time *= unit.seconds;
  notes.push_back(fmt::format("The time column was read as {}.", unit.name));
}

void put_oldest_first(Table& table, std::vector<std::string>& notes) {
  std::int64_t forward = 0;
  std::int64_t back = 0;
  for_each_step(table, [&](double step, std::int64_t) {
    forward += step > 0 ? 1 : 0;
    back += step < 0 ? 1 : 0;
  });
  if (back <= 4 * forward) return;
  for (std::vector<double>& column : table.values) std::ranges::reverse(column);
  for (auto* column : {&table.time, &table.episode, &table.terminal}) std::ranges::reverse(*column);
  std::ranges::reverse(table.flaws);
  notes.push_back(fmt::format("{} is sorted newest first, and was read from its end.", table.file));
}

double median_step(std::span<const Table> tables) {
  std::vector<double> steps = forward_steps(tables);
  if (steps.empty()) return 0;
  // The lower of two middle steps, because gaps only lengthen them.
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, middle);
  return *middle;
}

double bridging_interval(std::span<const Table> tables) {
  constexpr std::size_t kEnoughSteps = 100'000;
  std::vector<double> steps = forward_steps(tables, kEnoughSteps);
  if (steps.empty()) return 0;
  // Far longer steps are pauses in the logging, and no interval should span them.
  const double pause = 10 * quantile(steps, 0.5);
  std::erase_if(steps, [&](double step) { return step > pause; });
  return std::strtod(fmt::format("{:.1e}", quantile(std::move(steps), 0.98)).c_str(), nullptr);
}

double common_interval(std::span<const Table> tables) {
  constexpr std::int64_t kRowsToJudge = 20;
  for (const Table& table : tables) require_fine_times(table);
  const double median = median_step(tables);
  if (median == 0) return 0;
  const double interval = mean_step(tables, median);
  for (const Table& table : tables) {
    const double own = mean_step({&table, 1}, median_step({&table, 1}));
    if (table.rows() >= kRowsToJudge && std::abs(own / interval - 1) > 0.1) {
      throw InputError(
          "{}: its rows are {:.3g} s apart, and most others {:.3g} s. Set data.interval to the "
          "longer, or leave the file out.",
          table.file, own, interval);
    }
  }
  // Further digits are jitter, or the rounding of large times.
  return std::stod(fmt::format("{:.3e}", interval));
}

}  // namespace inlier::data
