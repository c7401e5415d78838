#include "hold.hpp"

#include <algorithm>

#include "timeline.hpp"

namespace inlier::data {
namespace {

// How long a sample holds.
struct Holding {
  double bridge = 0;          // Until the next, if that comes sooner than this.
  double linger = 0;          // Otherwise for this long.
  bool stale = false;         // Past its own row it is a last report, and not the present value.
  bool skips_failed = false;  // A failed sample does not end the one before.
};

Holding holding_of(const Cadence& cadence, const Wanted& wanted, double interval, bool own_file) {
  constexpr std::int64_t kStepsToJudge = 5;
  constexpr std::int64_t kStepsToEnd = 30;
  constexpr double kLateReports = 10;
  if (wanted.options.hold) return {.linger = *wanted.options.hold};
  const bool slow = cadence.step >= kGap * interval || cadence.steps == 0;
  const bool periodic = cadence.regular && cadence.steps >= kStepsToJudge;
  const bool observation = wanted.use == Use::observation;
  const bool reported =
      observation && slow && !cadence.stepwise && (periodic || !cadence.on_change);
  if (reported && cadence.steps > 0) {
    return {kLateReports * cadence.step, kGap * cadence.step, true, true};
  }
  if (wanted.use != Use::reward && (cadence.on_change || (slow && !periodic))) {
    // Another file's silence may only mean that its export ended.
    const bool ends = !own_file && cadence.steps >= kStepsToEnd;
    return {HUGE_VAL, ends ? 3 * cadence.longest : HUGE_VAL, reported};
  }
  return {kGap * std::max(cadence.step, interval), cadence.step, false,
          kGap * cadence.step <= interval};
}

// The samples in rows [begin, end) of a table, which go forward in time.
class Track {
 public:
  Track(const Table& table, const Series& series, std::int64_t begin, std::int64_t end,
        const Holding& holding)
      : holding_(holding) {
    for (std::int64_t row = begin; row < end; ++row) {
      const bool skipped =
          holding.skips_failed ? !series[row].usable() : series[row].fault == Fault::absent;
      if (skipped || std::isnan(table.time[row])) continue;
      times_.push_back(table.time[row]);
      samples_.push_back(series[row]);
    }
    if (begin < end) nothing_.origin = series[begin].origin;
  }

  [[nodiscard]] Sample at(double time, double slack, double interval) const {
    const std::int64_t last = last_at(time + slack);
    Sample sample = holding(last, time, slack);
    sample.stale = holding_.stale && sample.usable() && time - times_[last] >= interval - slack;
    return sample;
  }

  [[nodiscard]] Sample mean(double from, double to, double slack) const {
    std::int64_t at = last_at(from + slack);
    Sample first = holding(at, from, slack);
    if (!first.usable()) return first;
    // Summing differences keeps a held value exact.
    double sum = 0;
    const auto within = [&](std::int64_t i) {
      return i < std::ssize(times_) && times_[i] < to - slack;
    };
    while (within(++at)) {
      if (!samples_[at].usable()) return samples_[at];
      sum += (samples_[at].value - first.value) *
             ((within(at + 1) ? times_[at + 1] : to) - times_[at]);
    }
    if (sum != 0) first.value += sum / (to - from);
    return first;
  }

 private:
  [[nodiscard]] std::int64_t last_at(double time) const {
    return std::ranges::upper_bound(times_, time) - times_.begin() - 1;
  }

  // The sample `at` if it still holds at `time`, and otherwise an absent one.
  [[nodiscard]] Sample holding(std::int64_t at, double time, double slack) const {
    if (at < 0) return nothing_;
    const double age = time - times_[at];
    const bool bridged =
        at + 1 < std::ssize(times_) && times_[at + 1] - times_[at] < holding_.bridge;
    if (age <= slack || bridged || age < holding_.linger - slack) return samples_[at];
    return {.origin = samples_[at].origin};
  }

  Holding holding_;
  Bulk<double> times_;
  Series samples_;
  Sample nothing_;
};

}  // namespace

Table merged(std::span<Table* const> tables, int index) {
  Table all{
      .file = tables.front()->file, .joined = tables.front()->joined, .part = tables.front()->part};
  Series& series = all.series[index];
  for (Table* table : tables) {
    const Series samples = std::move(table->series.extract(index).mapped());
    for (std::int64_t row = 0; row < table->rows(); ++row) {
      if (samples[row].fault == Fault::absent || std::isnan(table->time[row])) continue;
      all.time.push_back(table->time[row]);
      series.push_back(samples[row]);
      // Marks each stretch that goes forward in time.
      const bool back = series.size() > 1 && all.time.back() < all.time[all.time.size() - 2];
      all.episode.push_back((all.episode.empty() ? 0 : all.episode.back()) + (back ? 1 : 0));
    }
    if (table->series.empty()) *table = {.part = table->part};
  }
  all.flaws.resize(series.size());
  all.sort_by_time();
  // Where the clock went back, two different samples claim the same time: neither is sure.
  for (std::int64_t row = 1; row < all.rows(); ++row) {
    if (all.time[row] != all.time[row - 1] || all.same_episode(row - 1, row)) continue;
    if (!all.same_values(row - 1, row)) series[row].fault = series[row - 1].fault = Fault::failed;
  }
  all.episode.clear();
  return all;
}

Series held_at(const Instants& instants, const Table& table, bool leads, int index,
               const Wanted& wanted, const Cadence& cadence) {
  const Series& series = table.series.at(index);
  const Bulk<double>& times = instants.table.time;
  const Holding holding = holding_of(cadence, wanted, instants.step, !table.joined);
  const double jitter =
      kJitter * std::min(instants.scan, cadence.scan > 0 ? cadence.scan : HUGE_VAL);
  Series result(times.size());
  for (const Instants::Run& run : instants.runs) {
    if (run.first == run.last) continue;
    std::int64_t begin = run.begin;
    std::int64_t end = run.end;
    if (!leads) {
      // Only the samples around this run matter.
      double from = HUGE_VAL;
      double to = -HUGE_VAL;
      for (std::int64_t i = run.first; i < run.last; ++i) {
        from = std::fmin(from, times[i]);
        to = std::fmax(to, times[i] + kGap * instants.step);
      }
      constexpr std::int64_t kMargin = 16;
      begin = std::max<std::int64_t>(
          0, std::ranges::lower_bound(table.time, from) - table.time.begin() - kMargin);
      end = std::min<std::int64_t>(
          table.rows(), std::ranges::upper_bound(table.time, to) - table.time.begin() + kMargin);
    }
    const Track track(table, series, begin, end, holding);
    for (std::int64_t i = run.first; i < run.last; ++i) {
      const std::int32_t row = leads ? instants.logged[i] : -1;
      const bool last = i + 1 == run.last;
      const bool whole_step = last || instants.logged[i + 1] == row + 1 || !wanted.spans_step();
      if (row >= 0 && series[row].fault != Fault::absent && whole_step && !holding.skips_failed) {
        result[i] = series[row];
      } else if (!std::isnan(times[i])) {
        const double slack = instants.scanned[i] ? jitter : kRounding * instants.step;
        const double step = last ? NAN : times[i + 1] - times[i];
        result[i] =
            wanted.spans_step()
                ? track.mean(
                      times[i],
                      times[i] + (step > 0 && step < kGap * instants.step ? step : instants.step),
                      slack)
                : track.at(times[i], slack, instants.step);
        if (row >= 0 && result[i].fault == Fault::absent) result[i].origin = series[row].origin;
      }
    }
  }
  return result;
}

}  // namespace inlier::data
