#include "align.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "inlier/core/matrix.hpp"
#include "timeline.hpp"

namespace inlier::data {
namespace {

Table sorted_by_time(const std::vector<Table>& parts) {
  struct Place {
    double time;
    const Table* table;
    std::int64_t row;
  };
  std::vector<Place> places;
  for (const Table& part : parts) {
    for (std::int64_t row = 0; row < part.rows(); ++row) {
      if (!std::isnan(part.time[row])) places.push_back({part.time[row], &part, row});
    }
  }
  std::ranges::stable_sort(places, {}, &Place::time);
  Table sorted{.file = parts.front().file, .flaws = std::vector<Flaw>(places.size())};
  sorted.values.resize(parts.front().values.size());
  for (const auto& [time, table, row] : places) {
    sorted.time.push_back(time);
    for (std::size_t i = 0; i < sorted.values.size(); ++i) {
      if (!table->values[i].empty()) sorted.values[i].push_back(table->values[i][row]);
    }
  }
  return sorted;
}

// The rows [begin, end) of `sorted` at the time nearest to `time`, if that is within `tolerance`.
std::pair<std::int64_t, std::int64_t> rows_at(const std::vector<double>& sorted, double time,
                                              double tolerance) {
  auto nearest = std::ranges::lower_bound(sorted, time - tolerance);
  if (nearest == sorted.end() || !(*nearest <= time + tolerance)) return {0, 0};
  for (auto other = nearest; other != sorted.end() && *other <= time + tolerance; ++other) {
    if (std::abs(*other - time) < std::abs(*nearest - time)) nearest = other;
  }
  return {nearest - sorted.begin(),
          std::upper_bound(nearest, sorted.end(), *nearest) - sorted.begin()};
}

// One column's usable samples, in order of time.
class Series {
 public:
  Series(const Table& table, int column, std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      if (std::isnan(table.time[row]) || std::isnan(table.values[column][row])) continue;
      times_.push_back(table.time[row]);
      values_.push_back(table.values[column][row]);
    }
  }

  // NaN unless a sample is at `time`, or two that are under `reach` apart lie around it.
  [[nodiscard]] double at(double time, double reach, bool angle) const {
    const double slack = kSlack * reach;
    const std::int64_t after = std::ranges::lower_bound(times_, time - slack) - times_.begin();
    if (after == std::ssize(times_)) return NAN;
    if (times_[after] <= time + slack) return values_[after];
    if (after == 0 || times_[after] - times_[after - 1] >= reach) return NAN;
    const double change = values_[after] - values_[after - 1];
    const double share = (time - times_[after - 1]) / (times_[after] - times_[after - 1]);
    return values_[after - 1] + share * (angle ? wrap_angle(change) : change);
  }

  // Each sample holds until the next. NaN unless samples under `reach` apart cover the step.
  [[nodiscard]] double mean(double from, double to, double reach) const {
    const double slack = kSlack * reach;
    std::int64_t row = std::ranges::upper_bound(times_, from + slack) - times_.begin() - 1;
    if (row < 0) return NAN;
    // Summing differences keeps a held value exact.
    const double first = values_[row];
    double sum = 0;
    for (; row < std::ssize(times_) && times_[row] < to - slack; ++row) {
      const double until = row + 1 < std::ssize(times_) ? times_[row + 1] : to;
      if (until - times_[row] >= reach) return NAN;
      sum += (values_[row] - first) * (std::min(until, to) - std::max(times_[row], from));
    }
    return first + sum / (to - from);
  }

 private:
  static constexpr double kSlack = 1e-4;  // Times this close, in reaches, differ by rounding.

  std::vector<double> times_;
  std::vector<double> values_;
};

// Rows [begin, end) that run forward in time without a gap; rows without a time may lie within.
struct Run {
  std::int64_t begin;
  std::int64_t end;
};

std::vector<Run> runs_of(const Table& table, double reach, Counts& cuts) {
  std::vector<Run> runs;
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    if (std::isnan(table.time[row])) continue;
    const std::int64_t last = runs.empty() ? row : runs.back().end - 1;
    const double step = table.time[row] - table.time[last];
    if (runs.empty() || !table.same_episode(last, row)) {
      runs.push_back({row, row});
    } else if (step < 0 || step >= reach) {
      ++cuts[step < 0 ? "step_back" : "gap"];
      runs.push_back({row, row});
    }
    runs.back().end = row + 1;
  }
  return runs;
}

void append_samples(Table& result, std::int64_t first_row, int column, const Series& series,
                    double reach, const DataOptions& options) {
  const int observations = static_cast<int>(options.observations.size());
  const int states = observations + static_cast<int>(options.disturbances.size());
  const bool angle = column < observations
                         ? options.observations[column].angle
                         : column < states && options.disturbances[column - observations].angle;
  for (const double time : std::span(result.time).subspan(first_row)) {
    result.values[column].push_back(column < states
                                        ? series.at(time, reach, angle)
                                        : series.mean(time, time + *options.interval, reach));
  }
}

}  // namespace

std::vector<Table> merged_by_columns(std::vector<Table> tables) {
  std::map<std::vector<bool>, std::vector<Table>> groups;
  for (Table& table : tables) {
    std::vector<bool> absent(table.values.size());
    for (std::size_t i = 0; i < absent.size(); ++i) absent[i] = table.values[i].empty();
    groups[absent].push_back(std::move(table));
  }
  std::vector<Table> merged;
  merged.reserve(groups.size());
  for (const auto& [absent, parts] : groups) merged.push_back(sorted_by_time(parts));
  return merged;
}

std::int64_t join(std::span<Table> tables, const Table& other, double interval) {
  std::vector<bool> used(other.rows());
  std::int64_t rows = 0;
  std::int64_t matched = 0;
  for (Table& table : tables) {
    rows += table.rows();
    for (std::size_t i = 0; i < other.values.size(); ++i) {
      if (!other.values[i].empty()) table.values[i].assign(table.rows(), NAN);
    }
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      const auto [begin, end] = rows_at(other.time, table.time[row], interval / 4);
      // Where the clock went back, two different rows claim the same time: neither is sure.
      bool sure = begin < end;
      for (auto twin = begin + 1; twin < end && sure; ++twin) sure = other.same_values(begin, twin);
      if (!sure) continue;
      used[begin] = true;
      ++matched;
      for (std::size_t i = 0; i < other.values.size(); ++i) {
        if (!other.values[i].empty()) table.values[i][row] = other.values[i][begin];
      }
    }
  }
  if (2 * matched <= std::min(rows, other.rows()) || median_step({&other, 1}) >= kGap * interval) {
    throw InputError(
        "{}: only {} of the {} rows in data.files find a row at their time here. Check the "
        "period and the time zone; if the files are logged at other instants, set data.interval.",
        other.file, matched, rows);
  }
  return std::ranges::count(used, false);
}

Table resampled(const Table& table, std::span<const Table> others, const DataOptions& options,
                Counts& cuts) {
  const double interval = *options.interval;
  const double reach = kGap * interval;
  Table result{.file = table.file, .values = std::vector<std::vector<double>>(table.values.size())};
  const int columns = static_cast<int>(table.values.size());
  for (const auto [begin, end] : runs_of(table, reach, cuts)) {
    const double span = table.time[end - 1] - table.time[begin];
    const auto steps = static_cast<std::int64_t>(span / interval + 1e-4);
    const bool terminated = table.is_terminal(end - 1);
    // The state that ended an episode must be one of the instants.
    const double start = terminated ? table.time[end - 1] - static_cast<double>(steps) * interval
                                    : table.time[begin];
    const std::int64_t first_row = std::ssize(result.time);
    for (std::int64_t step = 0; step <= steps; ++step) {
      result.time.push_back(start + static_cast<double>(step) * interval);
      result.episode.push_back(static_cast<double>(begin));
      result.terminal.push_back(terminated && step == steps ? 1 : 0);
    }
    for (int column = 0; column < columns; ++column) {
      if (table.values[column].empty()) continue;
      append_samples(result, first_row, column, {table, column, begin, end}, reach, options);
    }
  }
  result.flaws.resize(result.time.size());
  const auto observations = std::ssize(options.observations);
  for (const Table& other : others) {
    for (int column = 0; column < columns; ++column) {
      if (other.values[column].empty()) continue;
      // Weather and the like may be logged more slowly than the plant.
      const bool slow =
          column >= observations && column < observations + std::ssize(options.disturbances);
      append_samples(result, 0, column, {other, column, 0, other.rows()},
                     slow ? std::max(reach, kGap * median_step({&other, 1})) : reach, options);
    }
  }
  return result;
}

}  // namespace inlier::data
