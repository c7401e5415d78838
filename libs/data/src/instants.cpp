#include "instants.hpp"

#include <algorithm>

#include "limits.hpp"
#include "timeline.hpp"

namespace inlier::data {
namespace {

constexpr double kLongestRest = 1000;  // Scans. A longer silence is an outage.

// The end of the run that starts at `begin`. Rows without a time may lie within.
std::int64_t end_of_run(const Table& table, std::int64_t begin) {
  std::int64_t before = -1;
  for (std::int64_t row = begin; row < table.rows(); ++row) {
    if (std::isnan(table.time[row])) continue;
    if (before >= 0 && (!table.same_episode(before, row) || table.time[row] < table.time[before])) {
      return row;
    }
    before = row;
  }
  return table.rows();
}

class Scanner {
 public:
  Scanner(const Table& lead, int index, const Cadence& cadence)
      : lead_(lead), series_(lead.series.at(index)), fills_(lead.timed && cadence.on_change) {
    result_.table = {.file = lead.file, .timed = lead.timed, .part = lead.part};
    result_.table.time.reserve(lead.time.size());
    result_.table.episode.reserve(lead.episode.size());
    result_.logged.reserve(lead.time.size());
    result_.step = result_.scan = lead.timed && cadence.scan > 0 ? cadence.scan : 1;
  }

  Instants scan() && {
    for (std::int64_t begin = 0; begin < lead_.rows(); begin = result_.runs.back().end) {
      const std::int64_t first = result_.table.rows();
      const std::int64_t end = end_of_run(lead_, begin);
      add_run(begin, end);
      result_.runs.push_back({begin, end, first, result_.table.rows()});
    }
    result_.scanned.assign(result_.table.rows(), true);
    return std::move(result_);
  }

 private:
  void add_run(std::int64_t begin, std::int64_t end) {
    const double scan = result_.scan;
    double last = NAN;
    std::int64_t next = begin;  // The next row with a sample.
    for (std::int64_t row = begin; row < end; ++row) {
      const double time = lead_.time[row];
      if (series_[row].fault == Fault::absent && !std::isnan(time) && !lead_.is_terminal(row)) {
        // Another tag's row counts only where it stands in for a scan.
        next = std::max(next, row);
        while (next < end && series_[next].fault == Fault::absent) ++next;
        const double room = std::fmin(time - last, next < end ? lead_.time[next] - time : NAN);
        if (room < (1 - kJitter) * scan) continue;
      }
      if (!std::isnan(time)) {
        const double scans = std::round((time - last) / scan);
        fill(last, (time - last) / scans, scans - 1, row);
        last = time;
      }
      add(time, row, true);
    }
    if (end == lead_.rows() && !lead_.is_terminal(end - 1)) {
      fill(last, scan, std::floor((lead_.until - last) / scan + kJitter), end - 1);
    }
  }

  void fill(double after, double step, double count, std::int64_t row) {
    if (!fills_ || !(count >= 1 && count <= kLongestRest)) return;
    for (int i = 1; i <= static_cast<int>(count); ++i) add(after + i * step, row, false);
  }

  void add(double time, std::int64_t row, bool logged) {
    Table& table = result_.table;
    table.time.push_back(time);
    table.flaws.push_back(logged ? lead_.flaws[row] : Flaw::none);
    if (!lead_.episode.empty()) table.episode.push_back(lead_.episode[row]);
    if (!lead_.terminal.empty()) table.terminal.push_back(logged ? lead_.terminal[row] : 0);
    result_.logged.push_back(logged ? static_cast<std::int32_t>(row) : -1);
    if (table.rows() % (1 << 22) == 0) require_room(lead_.file, table.rows(), 2);
  }

  const Table& lead_;
  const Series& series_;
  bool fills_;
  Instants result_;
};

// How far after the ticks `start + k * period` the `times` lie, if nearly all lie at one.
std::optional<double> phase_of(std::span<const double> times, double start, double period) {
  std::vector<double> offsets;
  offsets.reserve(times.size());
  for (const double time : times) offsets.push_back(std::remainder(time - start, period));
  const double phase = lower_median(offsets);
  const auto near = std::ranges::count_if(
      offsets, [&](double offset) { return std::abs(offset - phase) <= kJitter * period; });
  return 10 * near >= 9 * std::ssize(offsets) ? std::optional(phase) : std::nullopt;
}

void add_steps(Instants& result, std::span<const double> times, bool terminated) {
  const double interval = result.step;
  const double anchor = terminated ? times.back() : times.front();
  const std::optional<double> phase = phase_of(times, anchor, result.scan);
  const double slack = phase ? 2 * kJitter * result.scan - kRounding * interval : 0;
  const double steps = std::floor((times.back() - times.front() + slack) / interval + kRounding);
  Table& table = result.table;
  if (steps > 1e6) {
    require_room(table.file, table.rows() + static_cast<std::int64_t>(std::min(steps, 1e18)), 2);
  }
  // The state that ended an episode must be one of the instants.
  const double start = anchor + phase.value_or(0) - (terminated ? steps * interval : 0);
  const auto episode = static_cast<double>(table.rows());
  const auto last = static_cast<std::int64_t>(steps);
  for (std::int64_t step = 0; step <= last; ++step) {
    table.time.push_back(start + static_cast<double>(step) * interval);
    table.episode.push_back(episode);
    table.terminal.push_back(terminated && step == last ? 1 : 0);
    table.flaws.push_back(Flaw::none);
    result.scanned.push_back(phase.has_value());
  }
}

}  // namespace

Instants each_scan(const Table& lead, int index, const Cadence& cadence) {
  return Scanner(lead, index, cadence).scan();
}

Instants each_interval(const Instants& scans, double interval, Logs& logs) {
  const Table& from = scans.table;
  Instants result{.table = {.file = from.file, .part = from.part},
                  .step = interval,
                  .scan = interval / std::max(1.0, std::round(interval / scans.scan))};
  const double reach = kGap * std::max(interval, scans.scan);
  std::int64_t before = -1;
  for (const Instants::Run& run : scans.runs) {
    const std::int64_t first = result.table.rows();
    std::vector<double> times;
    for (std::int64_t row = run.first; row < run.last; ++row) {
      if (std::isnan(from.time[row])) {
        ++logs.dropped[reason_without_time(from.flaws[row])];
        continue;
      }
      if (times.empty() && before >= 0 && from.same_episode(before, row)) ++logs.cuts["step_back"];
      if (!times.empty() && from.time[row] - times.back() >= reach) {
        ++logs.cuts["gap"];
        add_steps(result, times, false);
        times.clear();
      }
      times.push_back(from.time[row]);
      before = row;
    }
    if (!times.empty()) add_steps(result, times, from.is_terminal(before));
    result.runs.push_back({run.begin, run.end, first, result.table.rows()});
  }
  result.logged.assign(result.table.rows(), -1);
  return result;
}

}  // namespace inlier::data
